"""A producer's transaction manager: the order of its requests, and why a transaction failed."""

from collections.abc import Iterator
from contextlib import contextmanager

from aiokafka import AIOKafkaProducer


def add_group_early(producer: AIOKafkaProducer, group: str) -> None:
    """Have each transaction add the group while its messages are on their way, which saves a round trip.

    aiokafka would wait until it is given the offset. That cannot go early too: a broker verifies one write of a
    transaction at a time, and of two that come together it turns one away.
    """
    manager = producer._txn_manager
    when_given_offsets = manager.consumer_group_to_add

    def group_to_add() -> object:
        return group if manager.txn_partitions and manager._txn_consumer_group is None else when_given_offsets()

    manager.consumer_group_to_add = group_to_add


@contextmanager
def first_cause(producer: AIOKafkaProducer) -> Iterator[None]:
    """Once a topic has been refused, later steps fail only with "not in transaction". Raises the refusal instead."""
    try:
        yield
    except Exception:
        ending = producer._txn_manager.wait_for_transaction_end()
        if ending is not None and ending.done() and not ending.cancelled() and (cause := ending.exception()):
            raise cause from None
        raise
