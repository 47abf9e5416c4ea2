"""Editorial rules, from the text of their file to the codes that a story is left with."""
