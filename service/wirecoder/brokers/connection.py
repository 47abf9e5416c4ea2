"""Which broker to reach, and what the topics are called there."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Mechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"]
Compression = Literal["none", "gzip", "snappy", "lz4", "zstd"]


@dataclass(frozen=True)
class Topics:
    stories: str
    assignments: str
    corrections: str
    training: str
    dead_letters: str
    calls: str = "wirecoder.calls"
    enriched: str | None = None
    final: str | None = None

    @classmethod
    def under(cls, prefix: str) -> "Topics":
        names = ("stories", "assignments", "corrections", "training", "dead-letters", "calls")
        return cls(*(f"{prefix}.{name}" for name in names))


@dataclass(frozen=True)
class OAuth:
    """Where OAUTHBEARER's tokens come from: an identity provider's `token_url`, or Amazon's IAM in `aws_region`."""

    token_url: str | None = None
    scope: str | None = None
    extensions: tuple[str, ...] = ()
    aws_region: str | None = None


@dataclass(frozen=True)
class Security:
    """TLS is on when `tls` is set or a certificate is named; SASL when a mechanism is."""

    tls: bool = False
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    key_password: str | None = field(default=None, repr=False)
    sasl_mechanism: Mechanism | None = None
    sasl_username: str | None = None
    sasl_password: str | None = field(default=None, repr=False)
    oauth: OAuth = OAuth()


@dataclass(frozen=True)
class RegistryAccess:
    """How to reach a schema registry. `urls` has commas between them, and may hold a password."""

    urls: str = field(repr=False)
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    key_password: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Connection:
    """`kafka` is a comma-separated list of HOST:PORT; without it, the broker is the one embedded in `data`."""

    data: Path
    kafka: str | None = None
    prefix: str = "wirecoder"
    topics: Topics = field(default_factory=lambda: Topics.under("wirecoder"))
    security: Security = field(default_factory=Security)
    session_timeout: float = 10.0
    compression: Compression = "snappy"
    replication_factor: int | None = None
    registry: RegistryAccess | None = None

    @property
    def code_group(self) -> str:
        return f"{self.prefix}.code"

    @property
    def learn_group(self) -> str:
        return f"{self.prefix}.learn"

    @property
    def final_group(self) -> str:
        return f"{self.prefix}.final"
