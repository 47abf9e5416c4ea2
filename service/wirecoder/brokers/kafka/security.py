"""Turns the options for TLS and SASL into aiokafka's settings, with a clear error for each wrong combination."""

import re
import ssl
from functools import partial
from typing import Any

from wirecoder.brokers.connection import OAuth, Security
from wirecoder.brokers.kafka.tokens import Tokens, amazon_iam, client_credentials
from wirecoder.support.errors import WirecoderError
from wirecoder.support.tls import tls_context

_EXTENSION = re.compile(r"(?!auth=)([A-Za-z]+)=([ -~]+)")
"""RFC 7628, section 3.1."""


def security_settings(security: Security) -> dict[str, Any]:
    files = security.ca_file, security.cert_file, security.key_file
    tls = bool(security.tls or any(files) or security.oauth.aws_region)
    settings: dict[str, Any] = {"ssl_context": tls_context("--tls", *files, security.key_password)} if tls else {}
    sasl = _sasl_settings(security)
    return settings | sasl | {"security_protocol": ("SASL_" if sasl else "") + ("SSL" if tls else "PLAINTEXT")}


def _sasl_settings(security: Security) -> dict[str, Any]:
    if security.sasl_mechanism == "OAUTHBEARER":
        return {"sasl_mechanism": "OAUTHBEARER", "sasl_oauth_token_provider": _tokens(security)}
    if security.oauth != OAuth():
        raise WirecoderError("the options for tokens need --sasl-mechanism OAUTHBEARER")
    login = (security.sasl_mechanism, security.sasl_username, security.sasl_password)
    if not any(login):
        return {}
    if not all(login):
        raise WirecoderError("SASL needs all of --sasl-mechanism, --sasl-username and --sasl-password")
    return dict(zip(("sasl_mechanism", "sasl_plain_username", "sasl_plain_password"), login, strict=True))


def _tokens(security: Security) -> Tokens:
    oauth, client_id, secret = security.oauth, security.sasl_username, security.sasl_password
    extensions = dict(map(_extension, oauth.extensions))
    if oauth.aws_region and not (oauth.token_url or client_id or secret):
        return Tokens(partial(amazon_iam, oauth.aws_region), extensions)
    if oauth.aws_region or not (oauth.token_url and client_id and secret):
        raise WirecoderError(
            "OAUTHBEARER needs --sasl-aws-region, or all of --sasl-token-url, --sasl-username and --sasl-password"
        )
    # The identity provider may be a public one, though Kafka's authority is private.
    tls = ssl.create_default_context()
    if security.ca_file:
        tls.load_verify_locations(security.ca_file)
    return Tokens(client_credentials(oauth.token_url, client_id, secret.rstrip("\r\n"), oauth.scope, tls), extensions)


def _extension(given: str) -> tuple[str, str]:
    if not (found := _EXTENSION.fullmatch(given)):
        raise WirecoderError(f"--sasl-extension looks like logicalCluster=lkc-123, not {given!r}")
    return found[1], found[2]
