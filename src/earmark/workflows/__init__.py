"""What earmark does: the only code that joins agents, capture, store, brief and layouts."""
