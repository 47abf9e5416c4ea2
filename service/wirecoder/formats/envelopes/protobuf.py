"""Protobuf. A payload begins with the indexes that say which of its schema's messages it is."""

from functools import cache
from io import BytesIO
from typing import Any

from google.protobuf.descriptor_pb2 import DescriptorProto, FieldDescriptorProto, FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from wirecoder.domain import limits
from wirecoder.domain.registered_schema import RegisteredSchema
from wirecoder.formats.envelopes.deriving import protobuf_schema
from wirecoder.formats.envelopes.interface import CODES_FIELD, Codes, WirecoderCode, schema_errors
from wirecoder.formats.envelopes.protobuf_values import plain_message
from wirecoder.formats.envelopes.protoc import as_text, compile_schema
from wirecoder.support.errors import BadInput

_FIRST_MESSAGE = b"\0"
"""Stands for the indexes [0]."""

_CODES_NUMBER = 18_000
"""Far from the numbers that a schema's next version will take, and below those that Protobuf keeps for itself."""


class ProtobufSchema:
    def __init__(self, registered: RegisteredSchema, files: list[FileDescriptorProto] | None = None) -> None:
        self._registered = registered
        self._pool = DescriptorPool()
        with schema_errors("Protobuf"):
            self._files = files or compile_schema(registered)
            for file in self._files:
                self._pool.Add(file)
        self._classes: dict[tuple[int, ...], Any] = {}
        self._extensions: dict[tuple[int, ...], ProtobufSchema] = {}

    def read(self, payload: bytes) -> object:
        return plain_message(self._parse(*_split(payload)))

    def write(self, document: Any) -> bytes:
        return _FIRST_MESSAGE + bytes(self._class_at((0,))(**document).SerializeToString())

    def with_codes(self, payload: bytes, codes: Codes) -> tuple[RegisteredSchema, bytes]:
        indexes, body = _split(payload)
        extended = self._extensions.get(indexes) or self._extensions.setdefault(indexes, self._extended(indexes))
        message = extended._parse(indexes, body)
        message.ClearField(CODES_FIELD)
        for code in codes:
            getattr(message, CODES_FIELD).add(**code)
        return extended._registered, payload[: len(payload) - len(body)] + message.SerializePartialToString()

    def _extended(self, indexes: tuple[int, ...]) -> "ProtobufSchema":
        file = FileDescriptorProto.FromString(self._files[-1].SerializeToString())
        name, message = _message_at(file, indexes)
        if all(field.name != CODES_FIELD for field in message.field):
            # At the end of the nested types, it changes no message's indexes.
            message.nested_type.append(_code_type())
            message.field.add(
                name=CODES_FIELD,
                number=_free_number(message),
                label=FieldDescriptorProto.LABEL_REPEATED,
                type=FieldDescriptorProto.TYPE_MESSAGE,
                type_name=f".{name}.{WirecoderCode.__name__}",
            )
        return ProtobufSchema(self._registered._replace(text=as_text(file)), [*self._files[:-1], file])

    def _parse(self, indexes: tuple[int, ...], body: bytes) -> Any:
        try:
            return self._class_at(indexes).FromString(body)
        except DecodeError:
            raise BadInput("not valid Protobuf: the message does not fit its schema", "malformed") from None

    def _class_at(self, indexes: tuple[int, ...]) -> Any:
        if indexes not in self._classes:
            name, _ = _message_at(self._files[-1], indexes)
            self._classes[indexes] = GetMessageClass(self._pool.FindMessageTypeByName(name))
        return self._classes[indexes]


def _split(payload: bytes) -> tuple[tuple[int, ...], bytes]:
    """The indexes, which come as a count and then each of them, and the message."""
    if payload[:1] == _FIRST_MESSAGE:
        return (0,), payload[1:]
    stream = BytesIO(payload)
    indexes = tuple(_read_index(stream) for _ in range(min(_read_index(stream), limits.NESTING)))
    return indexes or (0,), stream.read()


def _read_index(stream: BytesIO) -> int:
    """A varint in zigzag form, in which an odd number is negative."""
    number = 0
    for shift in (0, 7, 14):
        if not (byte := stream.read(1)):
            break
        number |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80 and not number & 1:
            return number >> 1
    raise BadInput("not valid Protobuf: the message does not begin with its indexes", "malformed")


def _message_at(file: FileDescriptorProto, indexes: tuple[int, ...]) -> tuple[str, DescriptorProto]:
    """With its full name."""
    names, choices = [file.package], file.message_type
    for index in indexes:
        if index >= len(choices):
            raise BadInput(f"not valid Protobuf: its schema has no message at {list(indexes)}", "malformed")
        message = choices[index]
        names.append(message.name)
        choices = message.nested_type
    return ".".join(filter(None, names)), message


def _free_number(message: DescriptorProto) -> int:
    taken = [range(it.number, it.number + 1) for it in message.field]
    taken += [range(it.start, it.end) for ranges in (message.reserved_range, message.extension_range) for it in ranges]
    return next(number for number in range(_CODES_NUMBER, 0, -1) if not any(number in some for some in taken))


@cache
def _code_type() -> DescriptorProto:
    """With plain fields only, which every syntax of Protobuf allows."""
    text = protobuf_schema(WirecoderCode).replace("optional ", "")
    return compile_schema(RegisteredSchema("PROTOBUF", text))[-1].message_type[0]
