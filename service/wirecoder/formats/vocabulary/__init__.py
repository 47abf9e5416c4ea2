"""The codes that a newsroom uses: their labels, parents and successors."""
