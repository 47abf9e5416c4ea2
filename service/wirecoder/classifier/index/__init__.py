"""The coded stories that a coder reasons from, and the search for a story's neighbours among them."""
