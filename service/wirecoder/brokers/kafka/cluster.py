"""How to reach a cluster: its addresses, TLS and SASL, with a clear error for each way of getting them wrong."""

import asyncio
import os
import random
import ssl
from collections.abc import Coroutine, Iterable
from contextlib import closing, suppress
from typing import Any

from aiokafka import errors

from wirecoder.brokers.connection import Connection
from wirecoder.brokers.kafka.failures import REQUEST_SECONDS
from wirecoder.brokers.kafka.internals import requests
from wirecoder.brokers.kafka.internals.network import BrokerConnection, forbid_topic_auto_creation
from wirecoder.brokers.kafka.internals.sasl import renew_logins
from wirecoder.brokers.kafka.liveness import LiveBrokers
from wirecoder.brokers.kafka.security import security_settings
from wirecoder.brokers.kafka.tokens import NoToken
from wirecoder.support.errors import Unavailable, WirecoderError
from wirecoder.support.tasks import abandon

_PROBE_SECONDS = 5
_CLOSE_SECONDS = 3

_WATCH_INTERVAL_SECONDS, _WATCH_TIMEOUT_SECONDS = 1, 2
"""How often a broker is asked which others are alive, and how long it has before another is asked instead."""

# By Kafka's defaults, a producer would bring a deleted training topic back as one that expires its data.
forbid_topic_auto_creation()
renew_logins()


class Cluster:
    """What all the clients of one process share: their settings, the live brokers, and clients that are closing."""

    def __init__(self, addresses: str, connection: Connection) -> None:
        self._configured = [address.strip() for address in addresses.split(",")]
        for address in self._configured:
            host, _, port = address.rpartition(":")
            if not host or "/" in host or "@" in host or not port.isdecimal() or not 0 < int(port) < 65536:
                raise WirecoderError("Kafka's address is HOST:PORT, or several of those with commas between")
        # Change this list only in place: every client holds it, and reads it again whenever it bootstraps.
        self._addresses = list(self._configured)
        self._login = {"client_id": "wirecoder", **security_settings(connection.security)}
        self.compression = None if connection.compression == "none" else connection.compression
        self.replication_factor = connection.replication_factor
        if self.replication_factor is not None and not 0 < self.replication_factor < 2**15:
            raise WirecoderError(f"--replication-factor is a number of brokers, not {self.replication_factor}")
        self._closing: set[asyncio.Task[None]] = set()
        self.live_brokers = LiveBrokers()

    def settings(self, **particular: Any) -> dict[str, Any]:
        """Arguments for any aiokafka client."""
        shared = {"bootstrap_servers": self._addresses, "request_timeout_ms": REQUEST_SECONDS * 1000}
        return shared | self._login | particular

    async def check_reachable(self) -> None:
        """Raise an error that gives the reason if no broker accepts a connection. aiokafka's bootstrap hides it."""
        self._addresses[:] = await self._probe_all(self._configured, "Kafka at")
        if not set(self._addresses) <= set(self._configured):
            await self._probe_all(self._addresses, "Kafka's advertised address")

    def set_bootstrap_nodes(self, nodes: Iterable[requests.Node]) -> None:
        """Bootstrap only from these live brokers. An unresponsive one in the list would delay every new client."""
        self._addresses[:] = [node.address for node in nodes] or self._configured

    async def watch_brokers(self) -> None:
        """Ask one broker each second which brokers are alive, and pass the answer on. Runs until it is cancelled."""
        while True:
            address, timeout_ms = random.choice(self._addresses), _WATCH_TIMEOUT_SECONDS * 1000
            with suppress(OSError, ValueError, errors.KafkaError):
                connection = await BrokerConnection.open(address, request_timeout_ms=timeout_ms, **self._login)
                with closing(connection):
                    while nodes := await connection.send(requests.live_nodes()):
                        self.set_bootstrap_nodes(nodes)
                        self.live_brokers.update(nodes)
                        await asyncio.sleep(_WATCH_INTERVAL_SECONDS)
            await asyncio.sleep(_WATCH_INTERVAL_SECONDS)

    def restore_configured_addresses(self) -> None:
        """Add the user's addresses to the bootstrap list again. Call it when no broker answers: all may have moved."""
        self._addresses[:] = {*self._addresses, *self._configured}

    async def _probe_all(self, addresses: list[str], what: str) -> list[str]:
        """Probe the addresses together and return the first answer. If all fail, raise the most telling cause."""
        probes = [asyncio.create_task(self._probe(address)) for address in addresses]
        causes: list[Exception] = []
        try:
            for probe in asyncio.as_completed(probes):
                try:
                    return await probe
                except (OSError, ValueError, errors.KafkaError) as cause:
                    causes.append(cause)
        finally:
            abandon(*probes)
        raise self._explain(f"{what} {','.join(addresses)}", causes)

    async def _probe(self, address: str) -> list[str]:
        """Connect to one broker, and return the addresses that it advertises for the cluster."""
        async with asyncio.timeout(_PROBE_SECONDS):
            with closing(await BrokerConnection.open(address, **self._login)) as connection:
                return [node.address for node in await connection.send(requests.live_nodes())]

    def _explain(self, where: str, causes: list[Exception]) -> WirecoderError:
        for cause in causes:
            match cause:
                case NoToken(__cause__=Unavailable() as outage):
                    return outage
                case errors.SaslAuthenticationFailed() if self._login["sasl_mechanism"] == "OAUTHBEARER":
                    return WirecoderError(f"{where} refused the token: {' '.join(str(cause.args[0]).split()):.300}")
                case errors.SaslAuthenticationFailed():
                    return WirecoderError(f"{where} refused the login: check the SASL user and password")
                case errors.UnsupportedSaslMechanismError() | errors.IllegalSaslStateError():
                    return WirecoderError(f"{where} does not offer SASL {self._login['sasl_mechanism']}")
                case ssl.SSLCertVerificationError():
                    return WirecoderError(f"{where} has a certificate that is not trusted: {cause.verify_message}")
        match cause := causes[0]:
            case TimeoutError():
                return Unavailable(f"cannot reach {where}: no answer in {_PROBE_SECONDS} s")
            case ssl.SSLError() | ConnectionResetError() | errors.KafkaError():
                return Unavailable(f"{where} hung up: check whether it wants TLS, a client certificate or SASL")
            case ConnectionRefusedError(errno=int(number)):
                return Unavailable(f"cannot reach {where}: {os.strerror(number)}")
        return Unavailable(f"cannot reach {where}: {cause}")

    def close_later(self, closing: Coroutine[None, None, None]) -> asyncio.Task[None]:
        """Close a client in the background, because that waits for the broker and must not delay its replacement."""
        task = asyncio.create_task(closing)
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)
        return task

    async def finish_closing(self) -> None:
        """Give the clients that are still closing a few seconds, and then cancel them."""
        if self._closing:
            _, late = await asyncio.wait(self._closing, timeout=_CLOSE_SECONDS)
            for task in late:
                task.cancel()
