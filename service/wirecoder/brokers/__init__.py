"""Two brokers behind the `Broker` protocol in `interface.py`: Kafka, and an embedded one for a single machine."""
