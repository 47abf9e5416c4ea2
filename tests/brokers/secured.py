"""A real broker with TLS, logins and access rules."""

from types import SimpleNamespace

import pytest
from confluent_kafka.admin import AclBinding, ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion

from tests.brokers.driving import new_connection, numbered
from tests.brokers.outsider import Outsider, finish
from tests.certificates import SECRET, make_certificates
from tests.kafka import add_listener, new_cluster
from wirecoder.brokers.connection import Security
from wirecoder.brokers.opening import open_broker
from wirecoder.support.errors import WirecoderError

# For every name that begins with t. test_kafka_access.py tries the least that will do.
ACCESS_RULES = [
    ("topic", "read"),
    ("topic", "write"),
    ("topic", "create"),
    ("topic", "describe_configs"),
    ("group", "read"),
    ("transactional_id", "write"),
]


@pytest.fixture(scope="session")
def secured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secured")
    make_certificates(folder)
    cluster = new_cluster(folder)
    [node] = cluster.nodes
    protocols = {"TLS": "SSL", "MUTUAL": "SSL", "SASL": "SASL_SSL", "BARESASL": "SASL_PLAINTEXT", "OAUTH": "SASL_SSL"}
    addresses = {name: f"127.0.0.1:{add_listener(node, name, protocol)}" for name, protocol in protocols.items()}
    modules = "org.apache.kafka.common.security"
    node.settings |= {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.both",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
        "listener.name.mutual.ssl.client.auth": "required",
        "listener.name.sasl.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.baresasl.sasl.enabled.mechanisms": "SCRAM-SHA-256",
        "listener.name.sasl.plain.sasl.jaas.config": f'{modules}.plain.PlainLoginModule required user_desk="{SECRET}";',
        "listener.name.sasl.scram-sha-512.sasl.jaas.config": f"{modules}.scram.ScramLoginModule required;",
        "listener.name.baresasl.scram-sha-256.sasl.jaas.config": f"{modules}.scram.ScramLoginModule required;",
        "listener.name.baresasl.scram-sha-256.connections.max.reauth.ms": 2000,
        # Kafka's own check of unsigned tokens, which looks at their expiry and their scope.
        "listener.name.oauth.sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.oauth.oauthbearer.sasl.jaas.config": f"{modules}.oauthbearer.OAuthBearerLoginModule required "
        'unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="kafka";',
        "listener.name.oauth.oauthbearer.connections.max.reauth.ms": 3_600_000,
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
    }
    with cluster:
        admin = Outsider(cluster.address).admin
        for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
            login = UserScramCredentialUpsertion("desk", ScramCredentialInfo(mechanism, 4096), SECRET.encode())
            finish(admin.alter_user_scram_credentials([login]))
        rules = [
            AclBinding(kind, "t", "prefixed", user, "*", operation, "allow")
            for kind, operation in ACCESS_RULES
            for user in ("User:desk", "User:CN=client")
        ]
        rules.append(AclBinding("topic", "read-only.", "prefixed", "User:desk", "*", "read", "allow"))
        finish(admin.create_acls(rules))
        yield SimpleNamespace(folder=folder, admin=admin, addresses=addresses | {"PLAINTEXT": cluster.address})


TRUST = {"ca_file": "ca.pem"}
CERTIFICATE = TRUST | {"cert_file": "client.pem", "key_file": "client.key", "key_password": SECRET}


def login(mechanism, password=SECRET):
    return {"sasl_mechanism": mechanism, "sasl_username": "desk", "sasl_password": password}


def connection_to(secured, listener, settings):
    settings = {name: secured.folder / value if name.endswith("_file") else value for name, value in settings.items()}
    return new_connection(secured.folder, secured.addresses[listener], security=Security(**settings))


async def refusal(connection, caplog):
    """The one line that the user sees."""
    with pytest.raises(WirecoderError) as raised:
        async with open_broker(connection) as broker:
            await broker.publish(numbered(connection.topics.stories, [1]))
    assert SECRET not in str(raised.value) and "\n" not in str(raised.value)
    assert not caplog.records
    return raised.value
