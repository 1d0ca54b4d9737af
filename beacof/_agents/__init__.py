"""Who makes a message, and asking its model for one."""
