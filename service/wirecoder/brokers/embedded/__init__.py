"""A durable broker for one machine: a few tables in `broker.sqlite`. Every topic has the one partition 0."""
