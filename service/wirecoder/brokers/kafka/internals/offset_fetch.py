"""OffsetFetch at version 7, which aiokafka lacks, for its flag `require_stable` (KIP-447, Kafka 2.5).

Without the flag, a coordinator answers with the last offset that it knows to be replicated. One that has just taken
over may then give the offset from before the last commit, and that commit's batch would be published twice.
"""

from typing import Any

from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.types import Boolean, CompactArray, CompactString, Int16, Int32, Int64, Schema

_OFFSET_FETCH, _VERSION = 9, 7
_TEXT = CompactString("utf-8")


class _OffsetFetchResponse(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = _OFFSET_FETCH, _VERSION
    _PARTITIONS = CompactArray(
        ("partition", Int32),
        ("offset", Int64),
        ("leader_epoch", Int32),
        ("metadata", _TEXT),
        ("error_code", Int16),
        tagged_fields=(),
    )
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        ("topics", CompactArray(("topic", _TEXT), ("partitions", _PARTITIONS), tagged_fields=())),
        ("error_code", Int16),
        tagged_fields=(),
    )


class _OffsetFetchRequest(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION, RESPONSE_TYPE = _OFFSET_FETCH, _VERSION, _OffsetFetchResponse
    SCHEMA = Schema(
        ("group", _TEXT),
        ("topics", CompactArray(("topic", _TEXT), ("partitions", CompactArray(Int32)), tagged_fields=())),
        ("require_stable", Boolean),
        tagged_fields=(),
    )


class StableOffsetRequest(Request[_OffsetFetchRequest]):  # type: ignore[misc]
    API_KEY = _OFFSET_FETCH

    def __init__(self, group: str, topic: str, partition: int) -> None:
        self._fields = group, [(topic, [partition])], True

    def build(self, request_struct_class: type[_OffsetFetchRequest]) -> Any:
        return request_struct_class(*self._fields)
