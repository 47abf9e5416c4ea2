"""What an operator may choose about a running service."""

from dataclasses import dataclass, field
from enum import StrEnum
from ipaddress import IPv4Network, IPv6Network

from wirecoder.brokers.connection import Connection
from wirecoder.classifier.recipe import Recipe
from wirecoder.formats.mapping import FieldMapping
from wirecoder.pretrained.models import Choice
from wirecoder.runtime.output import OutputFormat, check_output_format


class Role(StrEnum):
    CODE = "code"
    LEARN = "learn"
    DESK = "desk"


@dataclass(frozen=True)
class Settings:
    """Durations are in seconds."""

    connection: Connection
    recipe: Recipe = field(default_factory=Recipe)
    shadow: Recipe | None = None
    roles: frozenset[Role] = frozenset(Role)
    host: str = "127.0.0.1"
    port: int = 8480
    token: str | None = field(default=None, repr=False)
    editor_header: str | None = None
    trusted_proxies: tuple[IPv4Network | IPv6Network, ...] = ()
    mapping: FieldMapping | None = None
    output_format: OutputFormat = "msgpack"
    reasons: bool = True
    ancestors: bool = False
    audit_share: float = 0.02
    final_schemes: frozenset[str] = frozenset()
    start_empty: bool = False
    refit_every: float = 15 * 60
    retention: float | None = None
    stuck_after: float = 120
    meaning: Choice | None = None

    def __post_init__(self) -> None:
        check_output_format(self.output_format, self.connection)
