"""A coded story as the coder learns it: with what editors have pinned to it."""

from msgspec import Struct

from wirecoder.domain.messages import CodedStory


class Pin(Struct, frozen=True, array_like=True, gc=False):
    """An editor added (`wanted`) or removed a code. Of two pins on one code, the greater `order` wins."""

    code: str
    wanted: bool
    order: tuple[int, int, int]


class TrainingStory(CodedStory, kw_only=True, gc=False):
    """Pins bind the story, its later versions (under `id` or any of `earlier_ids`) and its near duplicates.

    `corrected` is the order of the newest correction, where `codes` is a set that an editor settled: the very same
    text then gets exactly those codes. One with no text, as for a held story, binds by id alone and is never
    a neighbour.
    """

    pins: tuple[Pin, ...] = ()
    earlier_ids: tuple[str, ...] = ()
    corrected: tuple[int, int, int] | None = None
