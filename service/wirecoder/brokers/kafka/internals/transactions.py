"""Why a producer's transaction failed, which aiokafka tells only to a commit."""

from collections.abc import Iterator
from contextlib import contextmanager

from aiokafka import AIOKafkaProducer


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
