"""Two brokers behind one narrow interface: Kafka, and an embedded one for a single machine."""
