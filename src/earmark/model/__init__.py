"""Plain typed records and their limits. No I/O."""
