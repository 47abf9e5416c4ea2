import pytest

from wirecoder.classifier.recipe import Recipe
from wirecoder.support.errors import WirecoderError


def test_a_bare_share_is_the_target_for_all_schemes():
    assert Recipe(target_precision=0.95) == Recipe(target_precision={"all": 0.95})


@pytest.mark.parametrize("choice", [{"target_recall": "high"}, {"threshold": "0.5"}, {"neighbours": 2.5}])
def test_a_choice_of_the_wrong_kind_is_named(choice):
    with pytest.raises(WirecoderError, match=f"not {next(iter(choice.values()))!r}"):
        Recipe(**choice)
