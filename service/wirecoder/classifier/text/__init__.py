"""From a story's text to its weighted terms."""
