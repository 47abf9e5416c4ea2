"""Which imports a model may have, and an operator's choices in any order."""

import pytest
from msgspec import structs

from wirecoder.store import model_choice
from wirecoder.store.facts import ModelAccepted, ModelFitted, ModelRefused
from wirecoder.store.models import MOST_NOTES, ModelHistory
from wirecoder.support.errors import WirecoderError


def fit(version, imports):
    return ModelFitted(version, imports, 0, 1, None)


FITS = [fit(10, 10), fit(15, 10), fit(20, 20), fit(25, 20), fit(30, 30), fit(35, 30)]
REFUSAL = ModelRefused(41, 40, 0, 1, 0.2, 30, 0.9, 50)


@pytest.mark.parametrize(
    ("imports", "known", "trusted", "limit"),
    [
        (40, [], 30, None),
        (40, [REFUSAL], 30, 30),
        (40, [REFUSAL, fit(42, 40)], 30, 30),
        (50, [REFUSAL, fit(42, 40)], 30, None),
        (50, [REFUSAL, fit(50, 50)], 50, None),
        (40, [REFUSAL, ModelAccepted(43, 40)], 40, None),
        (50, [REFUSAL, ModelAccepted(51, 40)], 40, None),
    ],
    ids=["untried", "refused", "passed elsewhere", "imported again", "mended", "accepted", "only what was tried"],
)
def test_which_imports_are_trusted_and_which_may_go_live(imports, known, trusted, limit):
    history = ModelHistory.of(imports, [*FITS, *known])
    assert (history.trusted, history.limit) == (trusted, limit)


def test_each_rollback_goes_back_one_import_whether_or_not_replicas_have_followed():
    first = model_choice.roll_back(ModelHistory.of(30, FITS), 36)
    assert first.version == 25
    for followed in ([], [fit(37, 20)]):
        second = model_choice.roll_back(ModelHistory.of(30, [*FITS, first, *followed]), 38)
        assert second.version == 15
    with pytest.raises(WirecoderError, match="no listed model has fewer imports"):
        model_choice.roll_back(ModelHistory.of(30, [*FITS, second]), 39)


def test_a_choice_that_is_in_force_writes_nothing():
    pin = model_choice.pin(ModelHistory.of(30, FITS), 20, 36)
    assert model_choice.pin(ModelHistory.of(30, [*FITS, pin]), 20, 37) is None
    assert model_choice.unpin(ModelHistory.of(30, FITS), 37) is None
    assert model_choice.accept(ModelHistory.of(40, [*FITS, REFUSAL, ModelAccepted(43, 40)]), 41, 44) is None


@pytest.mark.parametrize(
    ("choice", "version", "said"),
    [
        (model_choice.pin, 11, "there is no model 11"),
        (model_choice.pin, 41, "was refused"),
        (model_choice.accept, 35, "not the one that was last refused"),
        (model_choice.accept, 41, "--unpin first"),
    ],
)
def test_a_choice_that_cannot_be_followed_is_refused(choice, version, said):
    pin = model_choice.pin(ModelHistory.of(30, FITS), 20, 42)
    with pytest.raises(WirecoderError, match=said):
        choice(ModelHistory.of(40, [*FITS, REFUSAL, pin]), version, 50)


def test_notes_are_bounded_and_keep_a_model_from_before_each_import():
    stored = {}
    for version in range(1, 500):
        slot = ModelHistory.of(0, list(stored.values())).free_slot(version)
        note = structs.replace(fit(version, version // 100 * 100), slot=slot)
        stored[note.key] = note
    assert len(stored) == MOST_NOTES
    assert {99, 199, 299, 399, *range(480, 500)} <= {note.position for note in stored.values()}
