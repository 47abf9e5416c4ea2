"""What `brokers/kafka/internals` assumes of aiokafka beyond its documented API. No broker is needed.

After an upgrade of aiokafka, a failure here names what has moved. The adapter is imported inside each check, so that
one missing name does not stop the others from being reported.
"""

import ast
import asyncio
import inspect
import re
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import create_autospec, patch

import aiokafka
import pytest

import wirecoder
from wirecoder.brokers.interface import Outgoing

PACKAGE = Path(wirecoder.__file__).parent
ADAPTER = PACKAGE / "brokers/kafka/internals"
NODE = {"node_id": 7, "host": "127.0.0.1", "port": 0, "rack": "a"}


def adapter(module):
    return import_module(f"wirecoder.brokers.kafka.internals.{module}")


def aiokafka_imports(source):
    """The dotted name of everything that this source imports from aiokafka."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    return [name for name in names if name.split(".")[0] == "aiokafka"]


# The assumptions, each under the name of the thing in aiokafka that it is about.

ASSUMPTIONS = {}


def assumes(thing):
    return lambda check: ASSUMPTIONS.setdefault(thing, check)


async def verify(thing):
    try:
        if inspect.isawaitable(result := ASSUMPTIONS[thing]()):
            await asyncio.wait_for(result, 10)
    except Exception as error:
        pytest.fail(f"aiokafka {aiokafka.__version__} has changed {thing}: update brokers/kafka/internals ({error!r})")


for imported in sorted({name for path in ADAPTER.glob("*.py") for name in aiokafka_imports(path.read_text())}):
    assumes(imported)(lambda imported=imported: resolve_name(imported))


@contextmanager
def fake_connections(*, hang=False):
    """aiokafka's clients get mock connections in place of sockets. Yields those that have been asked for."""
    made = []

    async def connect(host, port, **settings):
        made.append(connection := create_autospec(aiokafka.conn.AIOKafkaConnection, instance=True))
        connection.send.side_effect = lambda *_, **__: asyncio.sleep(0, "response")
        if hang:
            await asyncio.Event().wait()
        return connection

    with patch("aiokafka.client.create_conn", connect):
        yield made


def client_that_knows_a_node():
    network = adapter("network").NetworkClient.standalone()
    network.set_nodes([adapter("requests").Node(*NODE.values())])
    return network


def send_something(network, node=NODE["node_id"], may_wait=False):
    return network.send(adapter("requests").topic_settings("t"), node, may_wait=may_wait)


@assumes("AIOKafkaConsumer._client")
async def _():
    consumer = aiokafka.AIOKafkaConsumer()
    try:
        assert isinstance(consumer._client, aiokafka.AIOKafkaClient)
    finally:
        await consumer.stop()


@assumes("AIOKafkaProducer.client, through whose `send` all of a producer's requests go")
async def _():
    producer = aiokafka.AIOKafkaProducer()
    try:
        assert isinstance(producer.client, aiokafka.AIOKafkaClient)
        assert producer._sender.client is producer.client
    finally:
        await producer.stop()
    assert set(re.findall(r"(\w+)\.send\(", inspect.getsource(aiokafka.producer.sender))) == {"client", "_client"}


@assumes("sender.BACKOFF_OVERRIDE")
def _():
    # Setting a name that aiokafka no longer reads would raise nothing, so look for the place that reads it.
    assert "BACKOFF_OVERRIDE" in aiokafka.producer.sender.AddPartitionsToTxnHandler.handle_response.__code__.co_names


@assumes("client.MetadataRequest")
def _():
    assert "MetadataRequest" in aiokafka.AIOKafkaClient._metadata_update.__code__.co_names


@assumes("AIOKafkaClient's bootstrap, close, coordinator_lookup and force_metadata_update")
def _():
    client = create_autospec(aiokafka.AIOKafkaClient, instance=True)
    lookup = client.coordinator_lookup(aiokafka.client.CoordinationType.GROUP, "group")
    for call in (client.bootstrap(), client.close(), lookup):
        call.close()
    client.force_metadata_update()


@assumes("AIOKafkaClient.hosts, which must follow changes to the list given as bootstrap_servers")
async def _():
    client = aiokafka.AIOKafkaClient(bootstrap_servers=(addresses := ["127.0.0.1:1"]))
    addresses[:] = ["[::1]:2"]
    assert [(host, port) for host, port, _ in client.hosts] == [("::1", 2)]


@assumes("ClusterMetadata._brokers")
async def _():
    assert client_that_knows_a_node().knows_node(NODE["node_id"])


@assumes("AIOKafkaClient.send, with a connection for each ConnectionGroup")
async def _():
    with fake_connections() as made:
        network = client_that_knows_a_node()
        for may_wait in (False, True, False):
            assert await send_something(network, None, may_wait) == "response"
    assert [connection.send.call_count for connection in made] == [2, 1]


@assumes("AIOKafkaClient._conns")
async def _():
    with fake_connections() as made:
        await send_something(network := client_that_knows_a_node())
    network.disconnect(NODE["node_id"] + 1)
    made[0].close.assert_not_called()
    network.disconnect(NODE["node_id"])
    made[0].close.assert_called_once_with(aiokafka.conn.CloseReason.CONNECTION_BROKEN)


@assumes("AIOKafkaClient._get_conn")
async def _():
    with fake_connections(hang=True) as made:
        sending = asyncio.create_task(send_something(network := client_that_knows_a_node()))
        while not made and not sending.done():
            await asyncio.sleep(0)
        network.disconnect(NODE["node_id"])
        [outcome] = await asyncio.gather(sending, return_exceptions=True)
    assert isinstance(outcome, aiokafka.errors.NodeNotReadyError)


@assumes("the arguments of create_conn and the result of collect_hosts")
def _():
    login = ("client_id", "security_protocol", "ssl_context", "sasl_mechanism", "sasl_plain_username")
    [(host, port, _)] = aiokafka.conn.collect_hosts("127.0.0.1:9")
    assert (host, port) == ("127.0.0.1", 9)
    settings = dict.fromkeys((*login, "sasl_plain_password", "request_timeout_ms"))
    inspect.signature(aiokafka.conn.create_conn).bind(host, port, **settings)


@assumes("the values of murmur2")
def _():
    # Kafka's own tests give murmur2 of these keys as -973932308 and 479470107.
    assert [adapter("records").hash_key(key) for key in (b"21", b"abc")] == [-973932308 & 0x7FFFFFFF, 479470107]


@assumes("the batches and records of MemoryRecords")
def _():
    def batch(offset, producer_id):
        builder = aiokafka.record.default_records.DefaultRecordBatchBuilder(2, 0, 1, producer_id, 0, 0, 1000)
        builder.append(0, 55, b"key", b"value", [("header", b"1")])
        return offset.to_bytes(8) + bytes(builder.build())[8:]

    [committed], stop = adapter("records").committed_batches(batch(3, 100) + batch(4, 200), [(200, 4)], 0)
    [record] = committed.records("t", 0, 0)
    assert (stop, committed.next_offset, record.offset, record.timestamp) == (5, 4, 3, 55)
    assert (record.key, record.value, record.headers) == (b"key", b"value", [("header", b"1")])
    raw = aiokafka.record.MemoryRecords(batch(3, 100)).next_batch()
    assert (raw.base_offset, raw.max_timestamp) == (3, 55)


@assumes("BatchBuilder._builder and _relative_offset, and the compiled builder's snappy_encode")
async def _():
    import_module("wirecoder.brokers.kafka.producer")  # It sets the size of a block.
    producer = aiokafka.AIOKafkaProducer(compression_type="snappy", max_batch_size=10**6)
    try:
        messages = [Outgoing("t", b"key", b"v" * 100_000, [("header", b"1")]), Outgoing("t", None, None)]
        batch = adapter("records").batch_of(producer, messages)
    finally:
        await producer.stop()
    data = bytes(batch._build())
    [read], stop = adapter("records").committed_batches(data, [], 0)
    assert [Outgoing("t", each.key, each.value, each.headers) for each in read.records("t", 0, 0)] == messages
    assert stop == batch.record_count() == 2
    first_block = data.index(b"SNAPPY") + 15
    assert first_block + 4 + int.from_bytes(data[first_block : first_block + 4]) == len(data)


@assumes("TransactionManager.consumer_group_to_add")
async def _():
    producer = aiokafka.AIOKafkaProducer(transactional_id="id")
    try:
        adapter("transactions").add_group_early(producer, "group")
        manager, partition = producer._txn_manager, aiokafka.TopicPartition("t", 0)
        manager.set_pid_and_epoch(1, 1)
        manager.begin_transaction()
        manager.maybe_add_partition_to_txn(partition)
        assert manager.consumer_group_to_add() is None
        manager.partition_added(partition)
        assert manager.consumer_group_to_add() == "group"
        manager.consumer_group_added("group")
        assert manager.consumer_group_to_add() is None
    finally:
        await producer.stop()
    assert "consumer_group_to_add" in type(producer._sender)._maybe_do_transactional_request.__code__.co_names


def by_position(schema, fields):
    """Lay named fields out as aiokafka's schema orders them. Those not named are None."""
    assert fields.keys() <= set(schema.names), f"no field {fields.keys() - set(schema.names)} in {schema.names}"
    values = []
    for name, kind in zip(schema.names, schema.fields, strict=True):
        value = fields.get(name)
        is_table = isinstance(value, list) and value and isinstance(value[0], dict)
        values.append([by_position(kind.array_of, row) for row in value] if is_table else value)
    return tuple(values)


def exchange(request, sent, **response):
    """Check a request's fields at the newest version that aiokafka would use, and parse a response to it."""
    prepared = request.message.prepare({request.message.API_KEY: (0, 1000)})
    decoded = type(prepared).decode(prepared.encode()).to_object()
    assert {name: decoded[name] for name in sent} == sent
    return request.parse(prepared.RESPONSE_TYPE(*by_position(prepared.RESPONSE_TYPE.SCHEMA, response)))


@assumes("the fields of Metadata")
def _():
    partitions = [{"partition": 1, "leader": -1}, {"partition": 0, "leader": 7}]
    sent = {"topics": ["t"], "allow_auto_topic_creation": False}
    topics = [{"error_code": 5, "partitions": partitions}]
    found = exchange(adapter("requests").topic_metadata("t"), sent, brokers=[NODE], topics=topics)
    assert found == (5, {0: 7, 1: -1}, [tuple(NODE.values())])
    assert callable(aiokafka.cluster.ClusterMetadata.update_metadata)


@assumes("the fields of ListOffsets")
def _():
    sent = {"isolation_level": 0, "topics": [{"topic": "t", "partitions": [{"partition": 3, "timestamp": -2}]}]}
    topics = [{"partitions": [{"error_code": 5, "offset": 40}]}]
    assert exchange(adapter("requests").list_offset("t", 3, -2), sent, topics=topics) == (5, 40)


@assumes("the way to define a request of our own, OffsetFetch 7")
def _():
    request = adapter("requests").committed_offset("g", "t", 3)
    prepared = request.message.prepare({9: (0, 1000)})
    assert (prepared.API_VERSION, prepared.encode()) == (7, b"\x02g\x02\x02t\x02\0\0\0\x03\0\x01\0")
    topics = [{"partitions": [{"offset": 40, "metadata": "m", "error_code": 88}]}]
    assert exchange(request, {"require_stable": True}, error_code=0, topics=topics) == (88, 40, "m")


@assumes("the fields of Fetch")
def _():
    sent = {"max_wait_time": 500, "min_bytes": 1, "max_bytes": 1000, "isolation_level": 1}
    aborted = [{"producer_id": 200, "first_offset": 4}]
    partition = {"partition": 3, "error_code": 5, "last_stable_offset": 40, "aborted_transactions": aborted}
    topics = [{"partitions": [partition | {"message_set": b"data"}]}]
    found = exchange(adapter("requests").fetch("t", {3: 9}, 1000, 500), sent, error_code=6, topics=topics)
    assert found == (6, [(3, 5, 40, [(200, 4)], b"data")])


@assumes("the fields of CreateTopics")
def _():
    topic = {"topic": "t", "num_partitions": 6, "replication_factor": -1, "replica_assignment": []}
    topic["configs"] = [{"config_key": "a", "config_value": "b"}]
    sent = {"create_topic_requests": [topic], "timeout": 900, "validate_only": False}
    request = adapter("requests").create_topic("t", 6, None, {"a": "b"}, 900)
    assert exchange(request, sent, topic_errors=[{"error_code": 5, "error_message": "no"}]) == (5, "no")
    assert request.message.prepare({19: (2, 7)}).API_VERSION == 4, "the first version that allows -1"


@assumes("the fields of DescribeConfigs")
def _():
    sent = {"resources": [{"resource_type": 2, "resource_name": "t", "config_names": None}]}
    resources = [{"error_code": 5, "config_entries": [{"config_names": "a", "config_value": "b"}]}]
    assert exchange(adapter("requests").topic_settings("t"), sent, resources=resources) == (5, {"a": "b"})


@pytest.mark.parametrize("thing", ASSUMPTIONS)
async def test_aiokafka_is_as_the_adapter_assumes(thing):
    await verify(thing)


# Proof that the checks can fail: aiokafka is changed as a release might change it.


def without_name(dotted):
    return lambda monkeypatch: monkeypatch.delattr(dotted)


def with_renamed(owner, old):
    """Rebuild each function of a class or module from its code, with every use of one name changed."""

    def rename(monkeypatch):
        namespace, new = resolve_name(owner), f"{old}_moved"
        classes = [each for each in vars(namespace).values() if inspect.isclass(each) and each.__module__ == owner]
        for holder in (namespace, *classes):
            for function in filter(inspect.isfunction, list(vars(holder).values())):
                names = tuple(new if name == old else name for name in function.__code__.co_names)
                monkeypatch.setattr(function, "__code__", function.__code__.replace(co_names=names))
        if old in vars(namespace):
            monkeypatch.setattr(namespace, new, getattr(namespace, old), raising=False)
            monkeypatch.delattr(namespace, old)

    return rename


def with_fetch_fields_swapped(monkeypatch):
    response = aiokafka.protocol.fetch.FetchRequest._CLASSES[-1].RESPONSE_TYPE
    partition = response.SCHEMA.fields[-1].array_of.fields[-1].array_of
    first, second, third, fourth, *rest = partition.names
    monkeypatch.setattr(partition, "names", (first, second, fourth, third, *rest))


@pytest.mark.parametrize(
    ("thing", "change"),
    [
        ("aiokafka.conn.create_conn", without_name("aiokafka.conn.create_conn")),
        ("AIOKafkaConsumer._client", with_renamed("aiokafka.AIOKafkaConsumer", "_client")),
        ("AIOKafkaClient._conns", with_renamed("aiokafka.AIOKafkaClient", "_conns")),
        ("AIOKafkaClient._get_conn", with_renamed("aiokafka.AIOKafkaClient", "_get_conn")),
        ("ClusterMetadata._brokers", with_renamed("aiokafka.cluster.ClusterMetadata", "_brokers")),
        ("sender.BACKOFF_OVERRIDE", with_renamed("aiokafka.producer.sender", "BACKOFF_OVERRIDE")),
        ("the fields of Fetch", with_fetch_fields_swapped),
    ],
)
async def test_a_change_in_aiokafka_fails_the_check_that_names_it(thing, change, monkeypatch):
    await verify(thing)
    change(monkeypatch)
    with pytest.raises(pytest.fail.Exception, match=re.escape(f"has changed {thing}:")):
        await verify(thing)


# The rest of the service keeps to the documented API.

DOCUMENTED = {
    f"aiokafka.{name}"
    for name in (
        *("AIOKafkaConsumer", "AIOKafkaProducer", "ConsumerRebalanceListener", "OffsetAndMetadata", "TopicPartition"),
        *("errors",),
    )
}


def uses_of_internals(source):
    """Undocumented imports, any other object's private attribute, and a producer's undocumented `client`."""
    found = [name for name in aiokafka_imports(source) if name not in DOCUMENTED]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
            found += [ast.unparse(node)] if re.fullmatch(r"_(?!_.*__).*|client", node.attr) else []
    return found


def test_only_the_adapter_uses_aiokafkas_internals():
    sources = {path: path.read_text() for path in PACKAGE.rglob("*.py") if ADAPTER not in path.parents}
    near_kafka = {
        path: text for path, text in sources.items() if path.parent == ADAPTER.parent or aiokafka_imports(text)
    }
    assert {path.parent for path in near_kafka} == {ADAPTER.parent}
    assert {path.name: found for path, text in near_kafka.items() if (found := uses_of_internals(text))} == {}


@pytest.mark.parametrize(
    "source",
    [
        "import aiokafka",
        "from aiokafka import AIOKafkaClient",
        "from aiokafka.protocol.fetch import FetchRequest",
        "self._consumer._client",
        "self._kafka.client.close()",
    ],
)
def test_a_use_of_internals_is_noticed(source):
    assert uses_of_internals(source)
