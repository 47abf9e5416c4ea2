"""Stories in the service's own form, from typed objects or plain dicts."""

from collections.abc import Mapping
from typing import Any

import msgspec

from wirecoder.errors import BadInput
from wirecoder.messages import CodedStory, Story


def as_story(obj: Story | Mapping[str, Any]) -> Story:
    try:
        return obj if isinstance(obj, Story) else msgspec.convert(obj, Story, strict=False)
    except msgspec.ValidationError as error:
        raise BadInput(str(error)) from None


def as_coded_story(obj: Story | Mapping[str, Any]) -> CodedStory:
    try:
        return obj if isinstance(obj, CodedStory) else msgspec.convert(obj, CodedStory, strict=False)
    except msgspec.ValidationError as error:
        raise BadInput(str(error)) from None
