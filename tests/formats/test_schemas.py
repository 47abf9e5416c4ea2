import json
from pathlib import Path

import jsonschema
import msgspec
import pytest

from tests.formats.samples import g2
from wirecoder.domain.messages import AssignedCode, Assignment, Neighbour, Source
from wirecoder.domain.validation.records import as_coded_story
from wirecoder.formats.wire import read_correction, read_stories
from wirecoder.schemas import schema_files

FOLDER = Path(__file__).parents[2] / "schemas"


def passes(name, message):
    schema = json.loads((FOLDER / f"{name}.schema.json").read_bytes())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema).is_valid(json.loads(msgspec.json.encode(message)))


def test_schemas_are_current():
    stored = {name: (FOLDER / name).read_text() for name in schema_files()}
    assert stored == schema_files(), "run: python -m wirecoder.schemas"


def test_real_messages_pass():
    code = AssignedCode("topic/cocoa", 0.9, "model", ["cocoa"], ["w-3"])
    assignment = Assignment(
        "a", "w", 1, "coded", None, False, [code], [Neighbour("w-3", 0.6)], source=Source("t", 0, 1)
    )
    assert passes("assignment", assignment)
    assert passes("story", read_stories(g2())[0])
    assert passes("coded-story", as_coded_story({"id": 1, "codes": ["a"]}))
    assert passes("correction", read_correction(b'{"story_id": 1, "codes": [], "story": {"body": "b"}}'))


@pytest.mark.parametrize("verdict", [{}, {"add": []}, {"codes": [], "confirm": True}])
def test_a_correction_needs_one_verdict(verdict):
    assert not passes("correction", {"story_id": "a"} | verdict)
