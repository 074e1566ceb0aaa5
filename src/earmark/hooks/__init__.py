"""`earmark hook AGENT EVENT`. Start with `run.py`, then the table at the end of `handlers.py`."""
