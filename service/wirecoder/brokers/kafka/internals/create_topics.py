"""CreateTopics at version 4, which aiokafka lacks: the first to allow -1 for "the cluster's default" (KIP-464)."""

from typing import Any

from aiokafka.protocol.admin import CreateTopicsRequest_v3, CreateTopicsResponse_v3
from aiokafka.protocol.api import Request, RequestStruct, Response

_CREATE_TOPICS, _VERSION = 19, 4


class _CreateTopicsResponse(Response):  # type: ignore[misc]
    API_KEY, API_VERSION, SCHEMA = _CREATE_TOPICS, _VERSION, CreateTopicsResponse_v3.SCHEMA


class _CreateTopicsRequest(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION, RESPONSE_TYPE = _CREATE_TOPICS, _VERSION, _CreateTopicsResponse
    SCHEMA = CreateTopicsRequest_v3.SCHEMA


class CreateTopicRequest(Request[_CreateTopicsRequest]):  # type: ignore[misc]
    API_KEY = _CREATE_TOPICS

    def __init__(
        self, topic: str, partitions: int, copies: int, settings: list[tuple[str, str]], timeout_ms: int
    ) -> None:
        self._fields = [(topic, partitions, copies, (), settings)], timeout_ms, False

    def build(self, request_struct_class: type[_CreateTopicsRequest]) -> Any:
        return request_struct_class(*self._fields)
