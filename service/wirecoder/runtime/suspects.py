"""The training store's suspects. The list takes many fits to make, so it is checked against the store when shown."""

import logging
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from wirecoder.analysis.suspects import Suspect
from wirecoder.domain.messages import CodedStory
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.store import code_index, verdicts
from wirecoder.store.cache import Cache
from wirecoder.store.facts.edits import KEEPERS_WORK
from wirecoder.store.safe_file import replacing
from wirecoder.store.snapshot import Snapshot
from wirecoder.store.stored_story import StoredStory
from wirecoder.support import clock
from wirecoder.support.errors import WirecoderError

log = logging.getLogger(__name__)

MOST_SUSPECTS = 10_000
"""How many the service keeps."""

_FILE = "suspects.msgpack"


class Found(Struct):
    """The likeliest suspects as of a position in the training topic, and when the search ended. It holds no text."""

    position: int
    suspects: list[Suspect]
    at: int = msgspec.field(default_factory=clock.now)
    outdated: dict[str, str | None] = {}
    """The `outdated_codes` then."""


def save(cache: Cache, found: Found) -> None:
    """In the cache's folder, so it is deleted with a cache that proves to be of another log."""
    try:
        with replacing(cache.folder / _FILE) as file:
            file.write(msgspec.msgpack.encode(found))
    except WirecoderError as error:
        log.warning("the suspects will have to be found again after a restart: %s", error)


def load(cache: Cache) -> Found | None:
    """None if it is missing, damaged or ahead of the cache: it can be made again."""
    try:
        found = msgspec.msgpack.decode((cache.folder / _FILE).read_bytes(), type=Found)
    except (OSError, ValueError):
        return None
    return found if found.position <= cache.position() else None


def stories_to_check(snapshot: Snapshot) -> list[CodedStory]:
    """Those that may be shown, with their codes as today's vocabulary spells them."""
    vocabulary = snapshot.vocabulary()
    return [replace(story, codes=vocabulary.current(story.codes)) for story in snapshot.coded_stories(clock.now())]


def outdated_codes(snapshot: Snapshot, vocabulary: Vocabulary) -> dict[str, str | None]:
    """What has become of the stored codes that are no longer in use. Nothing else of a vocabulary bears on a list."""
    today = {code: vocabulary.current_code(code) for code in code_index.volumes(snapshot.session)}
    return {code: current for code, current in today.items() if current != code}


def still_open(
    suspects: Iterable[Suspect], stories: dict[str, StoredStory], vocabulary: Vocabulary
) -> Iterator[Suspect]:
    """Those that no editor has mended or upheld. `stories` has, by id, those that may be shown now."""

    def has_code(story_id: str, code: str) -> bool:
        return code in vocabulary.current(stories[story_id].coding.codes or ())

    for suspect in suspects:
        story, is_wrong = stories.get(suspect.story_id), suspect.kind == "wrong"
        if (
            story
            and vocabulary.current_code(suspect.code) == suspect.code
            and has_code(suspect.story_id, suspect.code) == is_wrong
            and not _is_upheld(suspect, story, vocabulary)
        ):
            cited = [each for each in suspect.precedents if each.id in stories]
            yield replace(suspect, precedents=[each for each in cited if has_code(each.id, suspect.code) != is_wrong])


def ids_in(suspects: Iterable[Suspect]) -> set[str]:
    return {id for suspect in suspects for id in (suspect.story_id, *(each.id for each in suspect.precedents))}


def _is_upheld(suspect: Suspect, story: StoredStory, vocabulary: Vocabulary) -> bool:
    """Whether the keeper has ruled on it, or an editor's last correction of this text left the coding as it was.

    A correction that made the coding may have been a slip.
    """
    if suspect.code in verdicts.ruled(story, vocabulary):
        return True
    last = max((fact.order for fact in story.corrections_in_force if fact.order[1] not in KEEPERS_WORK), default=None)
    changed = vocabulary.current(pin.code for pin in story.coding.pins if pin.order == last)
    return story.settling_correction is not None and suspect.code not in changed
