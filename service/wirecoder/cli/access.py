"""The options for TLS and for logging in, to Kafka and to a schema registry."""

from pathlib import Path
from typing import Annotated

from wirecoder.brokers.connection import Mechanism, OAuth, RegistryAccess, Security
from wirecoder.cli.app import BuiltBy, in_panel

_REGISTRY = "Schema registry"


def _oauth(
    sasl_token_url: Annotated[str | None, in_panel("Security", "OAUTHBEARER: the token endpoint.", "URL")] = None,
    sasl_scope: Annotated[str | None, in_panel("Security", "OAUTHBEARER: the scope to ask for.")] = None,
    sasl_extension: Annotated[
        list[str] | None, in_panel("Security", "OAUTHBEARER: sent with the token. Repeatable.", "NAME=VALUE")
    ] = None,
    sasl_aws_region: Annotated[
        str | None, in_panel("Security", "OAUTHBEARER: log in to Amazon MSK with IAM.", "REGION")
    ] = None,
) -> OAuth:
    return OAuth(sasl_token_url, sasl_scope, tuple(sasl_extension or ()), sasl_aws_region)


def _security(
    tls: Annotated[bool, in_panel("Security", "Reach Kafka over TLS.", None, "--tls")] = False,
    tls_ca: Annotated[Path | None, in_panel("Security", "Trust this authority, not the system's.", "FILE")] = None,
    tls_cert: Annotated[Path | None, in_panel("Security", "The client's certificate, for mutual TLS.", "FILE")] = None,
    tls_key: Annotated[Path | None, in_panel("Security", "The client's private key.", "FILE")] = None,
    tls_key_password: Annotated[str | None, in_panel("Security", "Best given as WIRECODER_TLS_KEY_PASSWORD.")] = None,
    sasl_mechanism: Annotated[Mechanism | None, in_panel("Security", "Log in to Kafka with SASL.")] = None,
    sasl_username: Annotated[str | None, in_panel("Security", "The SASL user, or OAuth's client id.")] = None,
    sasl_password: Annotated[str | None, in_panel("Security", "Best given as WIRECODER_SASL_PASSWORD.")] = None,
    *,
    oauth: Annotated[OAuth, BuiltBy(_oauth)],
) -> Security:
    login = sasl_mechanism, sasl_username, sasl_password
    return Security(tls, tls_ca, tls_cert, tls_key, tls_key_password, *login, oauth)


def _registry(
    schema_registry: Annotated[str | None, in_panel(_REGISTRY, "For Confluent's wire format.", "URL")] = None,
    schema_registry_username: Annotated[str | None, in_panel(_REGISTRY, "The user, or an API key.")] = None,
    schema_registry_password: Annotated[str | None, in_panel(_REGISTRY, "Best given in the environment.")] = None,
    schema_registry_token: Annotated[str | None, in_panel(_REGISTRY, "A bearer token, in place of those.")] = None,
    schema_registry_ca: Annotated[Path | None, in_panel(_REGISTRY, "As --tls-ca.", "FILE")] = None,
    schema_registry_cert: Annotated[Path | None, in_panel(_REGISTRY, "As --tls-cert.", "FILE")] = None,
    schema_registry_key: Annotated[Path | None, in_panel(_REGISTRY, "As --tls-key.", "FILE")] = None,
    schema_registry_key_password: Annotated[str | None, in_panel(_REGISTRY, "As --tls-key-password.")] = None,
) -> RegistryAccess | None:
    login = schema_registry_username, schema_registry_password, schema_registry_token
    tls = schema_registry_ca, schema_registry_cert, schema_registry_key, schema_registry_key_password
    access = *login, *tls
    return RegistryAccess(schema_registry, *access) if schema_registry else None


SecurityOptions = Annotated[Security, BuiltBy(_security)]
RegistryOptions = Annotated[RegistryAccess | None, BuiltBy(_registry)]
