"""Terms, the index and the methods that give a story its codes. No I/O but saving and loading a model."""
