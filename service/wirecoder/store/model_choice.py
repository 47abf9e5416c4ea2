"""Models as an operator is shown them, and the fact that each of the operator's choices comes to. Pure.

A choice that is in force already comes to None. `position` is one that the training topic has reached.
"""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from wirecoder.store.facts import ModelAccepted, ModelFitted, ModelPinned, ModelRefused, ModelUnpinned
from wirecoder.store.models import ModelHistory
from wirecoder.support import clock
from wirecoder.support.errors import WirecoderError

_SEE_LIST = "`wirecoder models` lists them"


class Trial(Struct):
    judged_stories: int
    f1: float
    serving_f1: float


class Listed(Struct, omit_defaults=True):
    """Models with the same `imports` differ only by corrections, kills and holds."""

    version: int
    time: datetime
    stories: int
    imports: int
    holdout_f1: float | None
    state: list[Literal["live", "pinned", "refused", "accepted"]]
    trial: Trial | None = None


def listing(history: ModelHistory) -> list[Listed]:
    """Newest first."""
    listed = []
    for fit in history.fits:
        row = Listed(fit.position, clock.moment(fit.time), fit.stories, fit.imports, _rounded(fit.f1), [])
        if fit is history.fits[-1]:
            row.state.append("live")
        if history.pin and history.pin.version == fit.position:
            row.state.append("pinned")
        listed.append(row)
    if history.last_refusal:
        listed.append(_refused(history.last_refusal, is_accepted=history.accepted >= history.last_refusal.imports))
    return sorted(listed, key=lambda row: -row.version)


def _refused(refusal: ModelRefused, *, is_accepted: bool) -> Listed:
    trial = Trial(refusal.judged, round(refusal.f1, 4), round(refusal.trusted_f1, 4))
    time = clock.moment(refusal.time)
    return Listed(
        refusal.position,
        time,
        refusal.stories,
        refusal.imports,
        None,
        ["accepted" if is_accepted else "refused"],
        trial,
    )


def _rounded(share: float | None) -> float | None:
    return None if share is None else round(share, 4)


def pin(history: ModelHistory, version: int, position: int) -> ModelPinned | None:
    if history.pin and history.pin.version == version:
        return None
    for fit in history.fits:
        if fit.position == version:
            return _pin_to(fit, position)
    if history.last_refusal and history.last_refusal.position == version:
        raise WirecoderError(f"model {version} was refused, so it cannot be pinned: see --accept")
    raise WirecoderError(f"there is no model {version}: {_SEE_LIST}")


def roll_back(history: ModelHistory, position: int) -> ModelPinned:
    """Pin the last model with fewer imports than now. One with the same imports would be fitted again as it is."""
    if not history.fits:
        raise WirecoderError("no model has been fitted yet")
    imports = history.imports if history.limit is None else history.limit
    if not (earlier := [fit for fit in history.fits if fit.imports < imports]):
        raise WirecoderError("no listed model has fewer imports; to take corrections back, see `wirecoder undo`")
    return _pin_to(max(earlier, key=lambda fit: (fit.imports, fit.position)), position)


def _pin_to(fit: ModelFitted, position: int) -> ModelPinned:
    return ModelPinned(position, fit.position, fit.imports)


def unpin(history: ModelHistory, position: int) -> ModelUnpinned | None:
    return ModelUnpinned(position) if history.pin else None


def accept(history: ModelHistory, version: int, position: int) -> ModelAccepted | None:
    refusal = history.last_refusal
    if refusal is None or refusal.position != version:
        raise WirecoderError(f"model {version} is not the one that was last refused: {_SEE_LIST}")
    if history.refusal is None:
        return None
    if history.pin:
        raise WirecoderError(f"model {history.pin.version} is pinned, so no other can go live: --unpin first")
    return ModelAccepted(position, refusal.imports)
