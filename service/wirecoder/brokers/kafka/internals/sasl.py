"""What aiokafka's SASL lacks: logging in again on an open connection (KIP-368), and noticing a refused token."""

import asyncio
import math
from abc import abstractmethod
from typing import Any

from aiokafka import conn, errors
from aiokafka.abc import AbstractTokenProvider
from aiokafka.protocol.admin import SaslAuthenticateRequest, SaslHandShakeRequest

from wirecoder.support import clock

_SHARE_OF_SESSION = 0.75
"""How much of a session passes before the next login. The rest is for requests that are already on their way."""

_SHORTEST_SESSION_SECONDS = 1.1
"""A broker takes one login a second on each connection."""


class TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    @abstractmethod
    def refused(self) -> None:
        """A broker did not accept the token."""


def renew_logins() -> None:
    """Have every connection in this process log in again before its session ends, when the broker would hang up."""
    conn.AIOKafkaConnection = _RenewingConnection


class _RenewingConnection(conn.AIOKafkaConnection):  # type: ignore[misc]
    _login_due = math.inf
    _logging_in: asyncio.Task[None] | None = None

    def send(self, request: object, expect_response: bool = True) -> Any:
        if isinstance(request, SaslAuthenticateRequest):
            return self._authenticate(request)
        if clock.monotonic() < self._login_due or isinstance(request, SaslHandShakeRequest):
            return super().send(request, expect_response)
        return self._send_after_login(request, expect_response)

    async def _authenticate(self, request: object) -> Any:
        sent = clock.monotonic()
        response = await super().send(request)
        if self._sasl_mechanism == "OAUTHBEARER" and (response.error_code or response.sasl_auth_bytes):
            # The refusal of a token comes as a challenge with no error code, which aiokafka takes for success.
            self._sasl_oauth_token_provider.refused()
            raise errors.SaslAuthenticationFailed(response.error_message or response.sasl_auth_bytes.decode("latin-1"))
        if seconds := getattr(response, "session_lifetime_ms", 0) / 1000:
            self._login_due = sent + max(_SHARE_OF_SESSION * seconds, _SHORTEST_SESSION_SECONDS)
        return response

    async def _send_after_login(self, request: object, expect_response: bool) -> Any:
        """The broker takes no other request during a login, so all wait for it, and none may cancel it."""
        if self._logging_in is None and clock.monotonic() >= self._login_due:
            self._logging_in = asyncio.create_task(self._log_in())
        if self._logging_in:
            await asyncio.shield(self._logging_in)
        return await super().send(request, expect_response)

    async def _log_in(self) -> None:
        """If it fails, the waiting requests find the connection closed, and their clients open another."""
        try:
            await self._do_sasl_handshake()
        except (errors.KafkaError, OSError, ValueError):
            self.close(conn.CloseReason.AUTH_FAILURE)
        finally:
            self._logging_in = None
