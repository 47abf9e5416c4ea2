"""What a replica does for a CMS: answers its calls, enriches its stories, and judges those that it publishes."""
