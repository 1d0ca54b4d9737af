"""Where a run is kept: in SQLite, on disk or in memory."""
