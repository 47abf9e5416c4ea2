"""OAUTHBEARER, with a real broker and a stand-in for the identity provider."""

import asyncio
import base64
import hashlib
import hmac
import json
import logging
import time
from contextlib import closing
from urllib.parse import parse_qs, parse_qsl, quote, quote_plus, urlencode, urlsplit

import pytest

from tests.brokers.driving import Echo, coded_ids, eventually, numbered, running
from tests.brokers.secured import TRUST, connection_to, refusal
from tests.certificates import SECRET, server_context
from tests.schema_registry import json_server
from wirecoder.brokers.connection import OAuth, Security
from wirecoder.brokers.kafka.internals import requests
from wirecoder.brokers.kafka.internals.network import BrokerConnection
from wirecoder.brokers.kafka.security import security_settings
from wirecoder.brokers.kafka.tokens import NoToken, Token, Tokens
from wirecoder.brokers.opening import open_broker
from wirecoder.support import clock
from wirecoder.support.errors import Unavailable

CLIENT_SECRET = f"{SECRET}+%:"


class IdentityProvider:
    def __init__(self):
        self.url, self.seconds, self.is_down, self.issued = None, 3600, False, []

    def answer(self, request, body):
        form = parse_qs(body.decode())
        if self.is_down:
            return 503, {}
        if base64.b64decode(request.headers["Authorization"][6:]).decode() != f"desk:{quote_plus(CLIENT_SECRET)}":
            return 401, {"error": "invalid_client"}
        assert form["grant_type"] == ["client_credentials"]
        claims = {"sub": "desk", "scope": form["scope"], "exp": time.time() + self.seconds}
        parts = [base64.urlsafe_b64encode(json.dumps(it).encode()).rstrip(b"=") for it in ({"alg": "none"}, claims)]
        self.issued.append(b".".join([*parts, b""]).decode())
        return 200, {"access_token": self.issued[-1], "expires_in": self.seconds}


@pytest.fixture
def provider(secured):
    provider = IdentityProvider()
    with json_server(provider.answer, server_context(secured.folder)) as provider.url:
        yield provider


def with_tokens(secured, provider, scope="kafka", extensions=("logicalCluster=one",), **changes):
    oauth = OAuth(f"{provider.url}/token", scope, extensions)
    login = {"sasl_mechanism": "OAUTHBEARER", "sasl_username": "desk", "sasl_password": CLIENT_SECRET, "oauth": oauth}
    return connection_to(secured, "OAUTH", TRUST | login | changes)


async def test_every_connection_shares_one_token_and_it_is_never_logged(secured, provider, caplog):
    caplog.set_level(logging.DEBUG)
    connection = with_tokens(secured, provider)
    echo = Echo(connection.topics)
    async with open_broker(connection) as broker, running(broker.transform, echo):
        await broker.publish(numbered(connection.topics.stories, range(20)))
        await eventually(lambda: echo.committed == 20)
    [token] = provider.issued
    assert token not in caplog.text and SECRET not in caplog.text + repr(connection)


async def test_one_connection_outlives_its_tokens(secured, provider):
    provider.seconds = 2
    connection = with_tokens(secured, provider)
    with closing(await BrokerConnection.open(connection.kafka, **security_settings(connection.security))) as link:
        while len(provider.issued) < 3:
            assert all(await asyncio.gather(*(link.send(requests.live_nodes()) for _ in range(3))))
            await asyncio.sleep(0.05)


async def test_an_identity_provider_that_is_down_is_waited_out(secured, provider, caplog):
    provider.seconds = 2
    connection = with_tokens(secured, provider)
    echo, topics = Echo(connection.topics), connection.topics
    async with open_broker(connection) as broker, running(broker.transform, echo) as notes:
        await broker.publish(numbered(topics.stories, range(10)))
        await eventually(lambda: echo.committed == 10)
        provider.is_down, provider.seconds = True, 3600
        notes.causes.clear()
        await eventually(lambda: notes.causes)
        provider.is_down = False
        await broker.publish(numbered(topics.stories, range(10, 20)))
        await eventually(lambda: echo.committed == 20)
        assert await coded_ids(broker, topics) == list(range(20))
    assert "cannot renew the token for Kafka: the token endpoint at https://127.0.0.1" in caplog.text


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"sasl_password": f"{SECRET}!"}, "refused the login with 'invalid_client'"),
        ({"scope": "mail"}, 'refused the token: {"status":"insufficient_scope"'),
        ({"extensions": ("cluster",)}, "--sasl-extension looks like"),
        ({"sasl_password": None}, "or all of --sasl-token-url"),
        ({"sasl_mechanism": "PLAIN"}, "need --sasl-mechanism OAUTHBEARER"),
        ({"oauth": OAuth("login.invalid/token")}, "the token endpoint must be a URL"),
    ],
)
async def test_a_wrong_setting_is_named(secured, provider, changes, complaint, caplog):
    assert complaint in str(await refusal(with_tokens(secured, provider, **changes), caplog))


async def test_a_token_is_renewed_early_kept_through_an_outage_and_replaced_if_refused(monkeypatch):
    now, answers = [0], [Token("a", 100), Unavailable("down"), Unavailable("down"), Token("b", 100), Token("c", 100)]
    monkeypatch.setattr(clock, "monotonic", lambda: now[0])

    def fetch():
        if isinstance(answer := answers.pop(0), Unavailable):
            raise answer
        return answer

    async def token_at(second):
        now[0] = second
        return await tokens.token()

    tokens = Tokens(fetch, {})
    assert [await token_at(second) for second in (0, 49, 50, 51)] == ["a"] * 4
    with pytest.raises(NoToken, match="down"):
        await token_at(100)
    assert await token_at(102) == "b"
    tokens.refused()
    assert [await token_at(second) for second in (103, 104)] == ["b", "c"]


@pytest.fixture
def amazon(monkeypatch, tmp_path):
    """Settings for MSK, where Amazon's library can find no credentials but those that a test sets."""
    environment = {"AWS_EC2_METADATA_DISABLED": "true"}
    environment |= {
        name: str(tmp_path / "absent") for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG")
    }
    monkeypatch.setattr("os.environ", environment)
    return environment, security_settings(Security(sasl_mechanism="OAUTHBEARER", oauth=OAuth(aws_region="eu-west-1")))


async def test_a_token_for_amazon_msk_is_a_signed_request_to_connect(amazon):
    environment, settings = amazon
    environment |= {"AWS_ACCESS_KEY_ID": "dummy-id", "AWS_SECRET_ACCESS_KEY": "dummy-key"}
    assert settings["security_protocol"] == "SASL_SSL"
    url = urlsplit(base64.urlsafe_b64decode(await settings["sasl_oauth_token_provider"].token() + "==").decode())
    query = dict(parse_qsl(url.query))
    signature, _ = query.pop("X-Amz-Signature"), query.pop("User-Agent")
    key_id, _, scope = query["X-Amz-Credential"].partition("/")
    assert (key_id, scope[8:], query["Action"]) == (
        "dummy-id",
        "/eu-west-1/kafka-cluster/aws4_request",
        "kafka-cluster:Connect",
    )
    # Signature Version 4, as the server works it out.
    lines = ["GET", "/", urlencode(sorted(query.items()), quote_via=quote), f"host:{url.netloc}\n", "host"]
    request = hashlib.sha256("\n".join([*lines, hashlib.sha256().hexdigest()]).encode()).hexdigest()
    key = b"AWS4dummy-key"
    for part in [*scope.split("/"), "\n".join(["AWS4-HMAC-SHA256", query["X-Amz-Date"], scope, request])]:
        key = hmac.digest(key, part.encode(), "sha256")
    assert signature == key.hex()


async def test_missing_aws_credentials_are_named(amazon):
    with pytest.raises(NoToken, match="found no AWS credentials"):
        await amazon[1]["sasl_oauth_token_provider"].token()
