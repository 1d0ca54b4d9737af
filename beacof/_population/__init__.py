"""Many agents on a network, who meet in pairs and hold beliefs about their neighbours."""
