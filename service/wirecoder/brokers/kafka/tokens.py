"""The tokens for SASL OAUTHBEARER: from an identity provider by client credentials, or signed for Amazon MSK."""

import asyncio
import logging
import ssl
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote_plus, urlencode

from aiokafka import errors

from wirecoder.brokers.endpoint import Endpoint, basic_login
from wirecoder.brokers.kafka.internals.sasl import TokenProvider
from wirecoder.support import clock
from wirecoder.support.errors import Unavailable

log = logging.getLogger(__name__)

_SHARE_OF_LIFE = 0.5
"""How much of a token's life passes before the next is fetched. The rest bridges an outage of its source."""

_RETRY_SECONDS = 2
_UNSTATED_SECONDS = 300


class Token(NamedTuple):
    value: str
    seconds: float


class NoToken(errors.KafkaConnectionError):  # type: ignore[misc]
    """To aiokafka, a connection that failed. Any other error would end its background tasks. Its cause says why."""


class Tokens(TokenProvider):
    """One token for all of a process's connections. `fetch` blocks, and raises `Unavailable`."""

    def __init__(self, fetch: Callable[[], Token], extensions: dict[str, str]) -> None:
        self._fetch, self._extensions = fetch, extensions
        self._value = ""
        self._fetched = self._renew_at = self._expires = float("-inf")
        self._outage: Unavailable | None = None
        self._renewing: asyncio.Task[None] | None = None

    async def token(self) -> str:
        if self._renewing is None and clock.monotonic() >= self._renew_at:
            self._renewing = asyncio.create_task(self._renew())
        # Once the source is known to be down, a login does not wait for it while the old token is good.
        if self._renewing and not (self._outage and clock.monotonic() < self._expires):
            await asyncio.shield(self._renewing)
        if self._outage and clock.monotonic() >= self._expires:
            raise NoToken(str(self._outage)) from self._outage
        return self._value

    def extensions(self) -> dict[str, str]:
        return self._extensions

    def refused(self) -> None:
        self._renew_at = min(self._renew_at, self._fetched + _RETRY_SECONDS)

    async def _renew(self) -> None:
        began = clock.monotonic()
        try:
            self._value, seconds = await asyncio.to_thread(self._fetch)
            self._renew_at, self._expires, self._outage = began + _SHARE_OF_LIFE * seconds, began + seconds, None
        except Unavailable as outage:
            if self._value and str(outage) != str(self._outage):
                log.warning("cannot renew the token for Kafka: %s", outage)
            self._renew_at, self._outage = clock.monotonic() + _RETRY_SECONDS, outage
        finally:
            self._fetched, self._renewing = clock.monotonic(), None


def client_credentials(
    url: str, client_id: str, secret: str, scope: str | None, tls: ssl.SSLContext
) -> Callable[[], Token]:
    """OAuth 2's grant for a service that acts for itself (RFC 6749, section 4.4)."""
    endpoint = Endpoint("the token endpoint", url, tls)
    form = urlencode({"grant_type": "client_credentials"} | ({"scope": scope} if scope else {})).encode()
    headers = {
        "Authorization": basic_login(quote_plus(client_id), quote_plus(secret)),
        "Content-Type": "application/x-www-form-urlencoded",
        "Accept": "application/json",
    }

    def fetch() -> Token:
        status, fields = endpoint.ask("", headers, form)
        if status in (400, 401, 403):
            why = f"{fields.get('error', status)!r:.60}"
            raise Unavailable(f"{endpoint.name} refused the login with {why}: check the client's id, secret and scope")
        if status != 200 or not isinstance(value := fields.get("access_token"), str):
            raise Unavailable(f"{endpoint.name} answered {status}, with no token")
        seconds = str(fields.get("expires_in")).partition(".")[0]
        return Token(value, int(seconds) if seconds.isdecimal() else _UNSTATED_SECONDS)

    return fetch


def amazon_iam(region: str) -> Token:
    """Signed here, with whatever credentials Amazon's library finds: in the environment, a profile or a role."""
    from aws_msk_iam_sasl_signer.MSKAuthTokenProvider import generate_auth_token

    try:
        value, expires = generate_auth_token(region)
    except AttributeError:  # How the signer fails when there are none.
        raise Unavailable("found no AWS credentials for --sasl-aws-region") from None
    except Exception as error:
        raise Unavailable(f"cannot sign a token for Amazon MSK: {error}") from None
    # A role's credentials, and a signature with them, may end long before the token says.
    return Token(value, min((expires - clock.now()) / 1000, 2 * _UNSTATED_SECONDS))
