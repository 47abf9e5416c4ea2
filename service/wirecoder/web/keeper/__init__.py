"""What the keeper of the vocabulary is shown, and can do."""
