"""What Kafka's tools put around a story: Confluent's wire format, and Kafka Connect's and Debezium's envelopes.

`opening` takes them off, and `enriching` puts codes into a message that has them.
"""
