"""Facts about models: the notes that replicas leave of their fits, and what an operator has decided.

They name training positions, which a restore changes. So each has a `position` that the topic had reached before it was
written, and one that is found at a lower offset counts for nothing.

A model's `imports` is a position too: the model has the imports that were written before it.
"""

from wirecoder.store.facts.base import BaseFact


class ModelFitted(BaseFact, tag="fitted"):
    """A replica put a model to work. `position` is its version, and `f1` is on the fit's own held-out stories."""

    position: int
    imports: int
    time: int
    stories: int
    f1: float | None
    slot: int = 0

    @property
    def key(self) -> str:
        return f"note/model/{self.slot}"


class ModelRefused(BaseFact, tag="refused"):
    """On `judged` stories a refit scored `f1`, and one with only the `trusted` imports scored `trusted_f1`."""

    position: int
    imports: int
    time: int
    stories: int
    f1: float
    trusted: int
    trusted_f1: float
    judged: int

    @property
    def key(self) -> str:
        return "note/refused-model"


class ModelPinned(BaseFact, tag="pinned"):
    """Every replica is to keep to the `imports` of the model `version`."""

    FORMAT = 2

    position: int
    version: int
    imports: int

    @property
    def key(self) -> str:
        return "model/pin"


class ModelUnpinned(BaseFact, tag="unpinned"):
    """Overwrites the pin."""

    FORMAT = 2

    position: int

    @property
    def key(self) -> str:
        return "model/pin"


class ModelAccepted(BaseFact, tag="accepted"):
    """The `imports` of a refused model may go live all the same."""

    FORMAT = 2

    position: int
    imports: int

    @property
    def key(self) -> str:
        return "model/accepted"


ModelFact = ModelFitted | ModelRefused | ModelPinned | ModelUnpinned | ModelAccepted
