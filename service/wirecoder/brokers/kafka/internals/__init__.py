"""The adapter around everything that we use of aiokafka beyond its documented API.

Any release of aiokafka may move these things, so nothing outside this package touches them, and what it returns is
plain and typed. `tests/brokers/test_aiokafka_contract.py` checks both, and needs no broker: run it after an upgrade.
"""
