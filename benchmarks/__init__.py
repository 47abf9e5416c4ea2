"""wirecoder against the alternatives, in one run on one machine. See docs/performance.md."""
