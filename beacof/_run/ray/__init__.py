"""Playing episodes on Ray workers.

A worker plays episodes as one process would, within its share of the limits and a lease on the caps. The
driver hands out episodes and leases, collects replies and records, and alone writes the store.
"""
