"""Stories, codes, corrections and the rules about them. Pure: no I/O and no numpy."""
