"""A schema as a registry keeps it, and all that the formats ask of a registry."""

from collections.abc import Hashable
from typing import NamedTuple, Protocol

from wirecoder.support.errors import Unavailable


class Reference(NamedTuple):
    """`name` is what the referring schema calls it: an Avro type's name, a Protobuf import's path, or a `$ref`."""

    name: str
    subject: str
    version: int
    schema: "RegisteredSchema"


class RegisteredSchema(NamedTuple):
    """`kind` is the registry's word: `AVRO`, `PROTOBUF` or `JSON`."""

    kind: str
    text: str
    references: tuple[Reference, ...] = ()

    def all_references(self) -> list[Reference]:
        """Direct or not, each once, and each after those that it needs."""
        found: dict[str, Reference] = {}

        def add(schema: RegisteredSchema) -> None:
            for reference in schema.references:
                if reference.name not in found:
                    add(reference.schema)
                    found[reference.name] = reference

        add(self)
        return list(found.values())


class Incompatible(Unavailable):
    """A subject's rule of compatibility forbids a schema, until someone changes the rule."""


class InvalidSchema(Unavailable):
    """The registry finds a schema unsound. It may be stricter now than when it took the one that this is made from."""


class Registry(Hashable, Protocol):
    """Calls block, and raise `Unavailable` if the registry is down or refuses the login. Threads may share one."""

    def schema(self, schema_id: int) -> RegisteredSchema:
        """Raises `BadInput` if the registry says that it has no such schema."""

    def id_of(self, subject: str, schema: RegisteredSchema) -> int:
        """Registers the schema under the subject, unless it is there already. May raise either error above."""
