"""One module for each story format. `formats.registry` lists them."""
