"""Which answers of a registry are an outage and which a dead letter, and its TLS and credentials."""

import base64
import socket

import pytest

from tests.certificates import SECRET, make_certificates, server_context
from tests.schema_registry import open_registry
from wirecoder.brokers.connection import RegistryAccess
from wirecoder.brokers.schema_registry import SchemaRegistry
from wirecoder.domain.registered_schema import RegisteredSchema
from wirecoder.support import clock
from wirecoder.support.errors import BadInput, Unavailable, WirecoderError

SCHEMA = RegisteredSchema("AVRO", '"string"')


@pytest.fixture
def closed_url():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        ((401, {}), "refused the login"),
        ((403, {"error_code": 40301}), "forbids this user schemas/ids/1"),
        ((404, "<html>"), "answered 404 for schemas/ids/1: check its URL"),
        ((404, {"error_code": 404}), "check its URL"),
        ((302, {}), "answered 302"),
        ((200, "Welcome"), "is no schema: check its URL"),
        ((429, {}), "answered 429"),
        ((500, {"error_code": 50001}), "answered 500"),
    ],
)
def test_only_the_registrys_own_word_makes_a_schema_unknown(registry, answer, complaint):
    registry.client().id_of("s", SCHEMA)
    client, registry.fault, registry.asked = registry.client(), answer, []
    with pytest.raises(Unavailable, match=complaint):
        client.schema(1)
    assert registry.asked == ["/schemas/ids/1"]
    registry.fault = None
    assert client.schema(1) == SCHEMA


def test_an_unknown_id_is_asked_for_again_but_not_for_every_message(registry, monkeypatch):
    now, client = [1], registry.client()
    monkeypatch.setattr(clock, "monotonic", lambda: now[0])
    for _ in range(3):
        with pytest.raises(BadInput, match="no schema with the id 1") as raised:
            client.schema(1)
    assert raised.value.reason == "unknown_schema" and len(registry.asked) == 1
    client.id_of("s", SCHEMA)
    now[0] += 3
    assert client.schema(1) == SCHEMA


def test_a_schema_that_is_there_is_not_registered_again(registry):
    registry.client().id_of("a/b-value", SCHEMA)
    registry.asked.clear()
    assert registry.client().id_of("a/b-value", SCHEMA) == 1
    assert registry.asked == ["/subjects/a%2Fb-value"]


def test_the_next_address_is_tried(registry, closed_url):
    assert SchemaRegistry(RegistryAccess(f"{closed_url}, {registry.url}/")).id_of("s", SCHEMA) == 1


def test_each_way_to_log_in(registry):
    registry.authorization = "Basic " + base64.b64encode(b"key:a/b@c").decode()
    assert registry.client(username="key", password="a/b@c\n").id_of("s", SCHEMA) == 1
    assert SchemaRegistry(RegistryAccess(registry.url.replace("//", "//key:a%2Fb%40c@"))).schema(1) == SCHEMA
    registry.authorization = "Bearer abc"
    assert registry.client(token="abc\n").schema(1) == SCHEMA


@pytest.mark.parametrize(
    ("url", "settings", "complaint"),
    [
        ("http://key:{secret}@{host}", {}, "cannot reach the schema registry at http://127.0.0.1"),
        ("http://key:{secret}/x@{host}", {}, "must be a URL"),
        ("key:{secret}@{host}", {}, "must be a URL"),
        ("http://{host}/a b", {}, "must be a URL"),
        ("http://{host}", {"password": SECRET}, "need each other"),
        ("http://{host}", {"token": f"{SECRET}\nmore"}, "must be one line"),
    ],
)
def test_a_wrong_setting_is_named_and_no_secret_is_shown(closed_url, url, settings, complaint):
    access = RegistryAccess(url.format(secret=SECRET, host=closed_url.removeprefix("http://")), **settings)
    with pytest.raises(WirecoderError, match=complaint) as raised:
        SchemaRegistry(access).schema(1)
    assert SECRET not in f"{raised.value} {access}"


def test_tls_and_a_clients_certificate(tmp_path):
    make_certificates(tmp_path)
    trust = {"ca_file": tmp_path / "ca.pem"}
    identity = {"cert_file": tmp_path / "client.pem", "key_file": tmp_path / "client.key", "key_password": SECRET}
    with open_registry(server_context(tmp_path, wants_certificate=True)) as registry:
        assert registry.client(**trust, **identity).id_of("s", SCHEMA) == 1
        for settings, complaint in [(identity, "not trusted"), (trust, "a client certificate")]:
            with pytest.raises(Unavailable, match=complaint):
                registry.client(**settings).schema(1)
