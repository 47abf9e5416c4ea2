"""Encryption, logins and access rules against a real broker, and what a user is told when they are wrong."""

import asyncio
import logging
import socket
from dataclasses import replace

import pytest

from tests.brokers.driving import Echo, Notes, coded_ids, eventually, new_connection, numbered, running
from tests.brokers.outsider import Outsider
from tests.brokers.secured import CERTIFICATE, TRUST, connection_to, login, refusal
from tests.certificates import SECRET
from wirecoder.brokers.opening import open_broker
from wirecoder.support.errors import Unavailable, WirecoderError


@pytest.mark.parametrize(
    ("listener", "settings"),
    [
        ("TLS", TRUST),
        ("MUTUAL", CERTIFICATE),
        ("SASL", TRUST | login("PLAIN")),
        ("SASL", TRUST | login("SCRAM-SHA-512")),
        ("BARESASL", login("SCRAM-SHA-256")),
    ],
)
async def test_both_groups_work_with_each_login(secured, listener, settings, caplog):
    caplog.set_level(logging.DEBUG)
    connection, corrections = connection_to(secured, listener, settings), []
    topics, echo = connection.topics, Echo(connection.topics)

    async def learn(records):
        corrections.extend(records)

    async with open_broker(connection) as broker:
        await broker.create_topics()
        await broker.publish(numbered(topics.stories, range(20)) + numbered(topics.corrections, range(3)))
        async with running(broker.transform, echo), running(broker.consume, learn) as notes:
            await eventually(lambda: echo.committed == 20 and len(corrections) == 3 and notes.lags)
        assert await coded_ids(broker, topics) == list(range(20))
    assert SECRET not in caplog.text + repr(connection)


async def test_a_login_is_renewed_before_the_broker_ends_it(secured):
    connection = connection_to(secured, "BARESASL", login("SCRAM-SHA-256"))
    echo = Echo(connection.topics)
    async with open_broker(connection) as broker, running(broker.transform, echo) as notes:
        await eventually(lambda: notes.lags)
        notes.causes.clear()
        for n in range(10):
            await broker.publish(numbered(connection.topics.stories, [n]))
            await asyncio.sleep(0.3)
        await eventually(lambda: echo.committed == 10)
        assert await coded_ids(broker, connection.topics) == list(range(10))
    assert notes.causes == []


async def test_the_segment_age_is_taken_to_be_a_day_if_the_settings_may_not_be_read(secured):
    Outsider(secured.addresses["PLAINTEXT"]).create("read-only.training", cleanup_policy="compact", segment_ms=5000)
    async with open_broker(connection_to(secured, "SASL", TRUST | login("PLAIN"))) as broker:
        assert await broker.segment_ms("read-only.training") == 24 * 3600 * 1000


@pytest.mark.parametrize(
    ("listener", "settings", "complaint"),
    [
        ("TLS", {"tls": True}, "certificate that is not trusted"),
        ("TLS", {}, "check whether it wants TLS"),
        ("PLAINTEXT", TRUST, "check whether it wants TLS"),
        ("MUTUAL", TRUST, "a client certificate"),
        ("MUTUAL", CERTIFICATE | {"key_password": f"{SECRET}!"}, "needs its password"),
        ("MUTUAL", CERTIFICATE | {"key_password": None}, "needs its password"),
        ("MUTUAL", CERTIFICATE | {"cert_file": "absent.pem"}, "cannot read"),
        ("SASL", TRUST, "or SASL"),
        ("SASL", TRUST | login("PLAIN", f"{SECRET}!"), "refused the login"),
        ("SASL", TRUST | login("SCRAM-SHA-512", f"{SECRET}!"), "refused the login"),
        ("SASL", TRUST | login("SCRAM-SHA-256"), "does not offer SASL SCRAM-SHA-256"),
        ("PLAINTEXT", login("PLAIN"), "does not offer SASL PLAIN"),
        ("SASL", TRUST | login(None), "needs all of"),
    ],
)
async def test_a_wrong_setting_is_named(secured, listener, settings, complaint, caplog):
    assert complaint in str(await refusal(connection_to(secured, listener, settings), caplog))


async def test_a_missing_access_rule_is_named(secured, caplog):
    connection = connection_to(secured, "BARESASL", login("SCRAM-SHA-256"))
    elsewhere = replace(connection, topics=replace(connection.topics, stories="private"))
    assert "cannot look up private: Kafka's access rules forbid it" in str(await refusal(elsewhere, caplog))
    async with open_broker(replace(connection, prefix="private")) as broker:
        await broker.create_topics()
        async with running(broker.transform, Echo(connection.topics)) as notes:
            await eventually(lambda: any("private.code: Kafka's access rules" in cause for cause in notes.causes))


@pytest.mark.parametrize("address", ["", "kafka", "127.0.0.1:", "127.0.0.1:99999", f"desk:{SECRET}@127.0.0.1:1"])
async def test_a_malformed_address_is_refused(tmp_path, address, caplog):
    assert "HOST:PORT" in str(await refusal(new_connection(tmp_path, address), caplog))


@pytest.mark.parametrize(("listens", "complaint"), [(False, "Connection refused"), (True, "no answer")])
async def test_an_unreachable_kafka_is_an_outage(tmp_path, listens, complaint, caplog, monkeypatch):
    monkeypatch.setattr("wirecoder.brokers.kafka.cluster._PROBE_SECONDS", 0.5)
    with socket.socket() as mute:
        mute.bind(("127.0.0.1", 0))
        if listens:
            mute.listen()
        address = f"127.0.0.1:{mute.getsockname()[1]}"
        error = await refusal(new_connection(tmp_path, address), caplog)
    assert isinstance(error, Unavailable)
    assert f"cannot reach Kafka at {address}: {complaint}" in str(error)


async def test_an_advertised_address_that_cannot_be_reached_is_named(tmp_path, kafka_cluster, caplog):
    advertised, listening = kafka_cluster.proxied
    error = await refusal(new_connection(tmp_path, f"127.0.0.1:{listening}"), caplog)
    assert f"Kafka's advertised address 127.0.0.1:{advertised}" in str(error)


async def test_a_session_timeout_that_kafka_does_not_allow_is_named(connection, topics):
    async with open_broker(replace(connection, session_timeout=0.5)) as broker:
        await broker.create_topics()
        with pytest.raises(WirecoderError, match="--session-timeout"):
            await broker.transform(Echo(topics), Notes(), asyncio.Event())
