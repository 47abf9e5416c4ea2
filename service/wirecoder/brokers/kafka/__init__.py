"""Apache Kafka, through aiokafka. Start at `broker.py`.

- Connecting: `cluster` (addresses, TLS, SASL), `liveness`, `client` (single requests), `failures`, `topics`.
- Reading: `fetching` (one request), `reading` (pages), `group` (which partitions this replica has).
- Writing: `batching`, `producer`, `publishing` (outside a transaction).
- The two loops: `consuming` (at least once); `transforming` (exactly once), with `pipeline` and `resuming`.
- `internals` is the only place that uses aiokafka beyond its documented API.
"""
