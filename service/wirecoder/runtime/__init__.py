"""A running replica: its loops, its start and stop, its metrics and its health."""
