"""The long-running loops of a replica."""
