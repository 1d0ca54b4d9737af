"""Playing episodes on Ray workers.

Workers run the scenario and talk to the model servers. The driver decides when and where each request
may go, with the same endpoints and ledger as a run in one process, and it alone writes the store.
"""
