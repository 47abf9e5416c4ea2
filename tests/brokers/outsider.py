"""Kafka as another program sees it, through librdkafka. It shares no code with the service."""

import logging
import time
from contextlib import suppress

from confluent_kafka import (
    Consumer,
    ConsumerGroupTopicPartitions,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
    NewTopic,
    OffsetSpec,
)

WAIT = 60


def wait_until(condition, what, seconds=WAIT):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.05)
    return result


def finish(futures):
    return [future.result(WAIT) for future in futures.values()]


def insist(request):
    """Finish a request that is safe to repeat, while the cluster may be changing under it."""

    def attempt():
        with suppress(KafkaException):
            return finish(request())

    return wait_until(attempt, "Kafka to grant a request")


class Outsider:
    """Each change returns once the broker has applied it."""

    def __init__(self, address):
        self.settings = {"bootstrap.servers": address, "logger": logging.getLogger("librdkafka"), "log_level": 0}
        self.settings["reconnect.backoff.max.ms"] = 500
        self.admin = AdminClient(self.settings)

    def producer(self, **settings):
        return Producer(self.settings | {"enable.idempotence": True, "message.max.bytes": 10**7} | dotted(settings))

    def consumer(self, **settings):
        standard = {"group.id": "outsider", "enable.auto.commit": False, "isolation.level": "read_committed"}
        return Consumer(self.settings | standard | {"fetch.wait.max.ms": 50} | dotted(settings))

    def topics(self):
        def attempt():
            with suppress(KafkaException):
                return self.admin.list_topics(timeout=5).topics

        return wait_until(attempt, "the list of topics")

    def partitions(self, topic):
        found = self.topics().get(topic)
        return sorted(found.partitions) if found else []

    def create(self, topic, partitions=1, **settings):
        finish(self.admin.create_topics([NewTopic(topic, partitions, config=dotted(settings))]))
        wait_until(lambda: self.partitions(topic), topic)

    def delete(self, topic, may_return=False):
        finish(self.admin.delete_topics([topic]))
        wait_until(lambda: may_return or not self.partitions(topic), f"{topic} to go")

    def widen(self, topic, partitions):
        finish(self.admin.create_partitions([NewPartitions(topic, partitions)]))
        wait_until(lambda: len(self.partitions(topic)) == partitions, "new partitions")

    def setting(self, topic, name):
        [settings] = insist(lambda: self.admin.describe_configs([ConfigResource("topic", topic)]))
        return settings[name].value

    def alter(self, topic, **settings):
        changes = {name: str(value) for name, value in dotted(settings).items()}
        entries = [ConfigEntry(*change, incremental_operation=AlterConfigOpType.SET) for change in changes.items()]
        resource = ConfigResource("topic", topic, incremental_configs=entries)
        insist(lambda: self.admin.incremental_alter_configs([resource]))
        wait_until(lambda: all(self.setting(topic, name) == changes[name] for name in changes), "new settings")

    def age_out(self, topic, partition, before):
        finish(self.admin.delete_records([TopicPartition(topic, partition, before)]))

    def stored_offsets(self, group):
        request = [ConsumerGroupTopicPartitions(group)]
        [answer] = finish(self.admin.list_consumer_group_offsets(request, require_stable=True))
        return {found.partition: found.offset for found in answer.topic_partitions}

    def open_transactions(self, *topics):
        """The topic, partition and first offset of the oldest transaction in each partition that has one open."""
        places = [(topic, partition) for topic in topics for partition in self.partitions(topic)]

        def ends(isolation):
            asked = {TopicPartition(*place): OffsetSpec.latest() for place in places}

            def attempt():
                with suppress(KafkaException):
                    answers = self.admin.list_offsets(asked, isolation_level=isolation).items()
                    return {(at.topic, at.partition): answer.result(WAIT).offset for at, answer in answers}

            return wait_until(attempt, "the ends of the topics")

        written, stable = ends(IsolationLevel.READ_UNCOMMITTED), ends(IsolationLevel.READ_COMMITTED)
        return [(*place, stable[place]) for place in places if stable[place] < written[place]]

    def expire_offsets(self, group):
        insist(lambda: self.admin.delete_consumer_groups([group]))

    def describe(self, group):
        """Through a new client each time: librdkafka holds on to a coordinator that has moved."""
        clients = []

        def ask():
            clients[:] = [AdminClient(self.settings)]
            return clients[0].describe_consumer_groups([group])

        return insist(ask)[0]

    def read(self, topic, isolation="read_committed"):
        """Everything in the topic that can be read now, each partition in order."""
        consumer = self.consumer(enable_partition_eof=True, isolation_level=isolation)
        unfinished, messages = set(self.partitions(topic)), []
        consumer.assign([TopicPartition(topic, partition, -2) for partition in unfinished])

        def read_on():
            while unfinished and (message := consumer.poll(0.1)) is not None:
                if not message.error():
                    messages.append(message)
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(message.partition())
            return not unfinished

        try:
            wait_until(read_on, f"the end of {topic}")
        finally:
            consumer.close()
        return messages


def dotted(settings):
    return {name.replace("_", "."): value for name, value in settings.items()}
