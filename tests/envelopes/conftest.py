import pytest

from tests.schema_registry import Confluent, open_registry
from wirecoder.formats.mapping import FieldMapping
from wirecoder.formats.wire import read_stories


@pytest.fixture
def registry():
    with open_registry() as opened:
        yield opened


@pytest.fixture
def confluent(registry):
    return Confluent(registry.url)


@pytest.fixture
def read(registry):
    """The one story in a message, under some `--field` settings."""
    client = registry.client()

    def read(value, *fields, key=None):
        [story] = read_stories(value, FieldMapping.parse(fields), client, key)
        return story

    return read
