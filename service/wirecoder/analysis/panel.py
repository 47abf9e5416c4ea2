"""Archives are coded inconsistently, so here a code is right when a majority of a panel of judges says so."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Literal

from msgspec import Struct

from wirecoder.analysis.scoring import Figures, score
from wirecoder.analysis.table import Table, percent
from wirecoder.support.errors import BadInput

Coding = Mapping[str, Collection[str]]
"""The codes that one coder gave, by story id."""

Role = Literal["editors", "machine", "judge"]


class Verdict(Struct, frozen=True):
    """One judge's verdict on a story: codes that are right for it, and codes that are not."""

    story: str
    judge: str
    right: frozenset[str] = frozenset()
    wrong: frozenset[str] = frozenset()


class PanelScore(Struct):
    """How one coder did against the majority, on those of the panel's `stories` that it coded.

    `unjudged` counts the codes that it gave and no judge ruled on. They have no majority, so they are wrong.
    """

    name: str
    role: Role
    stories: int
    precision: float
    recall: float
    micro_f1: float
    macro_f1: float
    unjudged: int
    schemes: dict[str, Figures]


class Panel:
    """A story's judges are those with any verdict on it. A code is right if more than half of them accept it."""

    def __init__(self, verdicts: Iterable[Verdict]) -> None:
        merged: dict[tuple[str, str], Verdict] = {}
        for verdict in verdicts:
            story, judge = key = verdict.story, verdict.judge
            earlier = merged.get(key, verdict)
            merged[key] = Verdict(story, judge, earlier.right | verdict.right, earlier.wrong | verdict.wrong)
            if both := merged[key].right & merged[key].wrong:
                raise BadInput(f"{judge!r} finds {min(both)!r} both right and wrong for the story {story!r}")

        self.judges: dict[str, dict[str, frozenset[str]]] = {}
        self._judged: dict[str, set[str]] = {}
        votes_for: dict[str, Counter[str]] = {}
        for (story, judge), verdict in sorted(merged.items()):
            self.judges.setdefault(judge, {})[story] = verdict.right
            self._judged.setdefault(story, set()).update(verdict.right, verdict.wrong)
            votes_for.setdefault(story, Counter()).update(verdict.right)
        judge_counts = Counter(story for story, _ in merged)
        self.majority = {
            story: sorted(code for code, count in votes.items() if 2 * count > judge_counts[story])
            for story, votes in votes_for.items()
        }

    def score(self, name: str, role: Role, coding: Coding) -> PanelScore:
        stories = [story for story in self.majority if story in coding]
        if not stories:
            raise BadInput(f"{name} has none of the stories that the panel judged, such as {min(self.majority)!r}")
        card = score([coding[story] for story in stories], [self.majority[story] for story in stories])
        unjudged = sum(len(set(coding[story]) - self._judged[story]) for story in stories)
        shares = (card.precision, card.recall, card.micro_f1, card.macro_f1)
        return PanelScore(name, role, len(stories), *shares, unjudged, card.schemes)


def scores_table(scores: Iterable[PanelScore]) -> Table:
    rows = [
        [each.role, each.name, f"{each.stories:,}", *map(percent, (each.precision, each.recall, each.micro_f1))]
        for each in scores
    ]
    return Table("Against the majority's codes", ["", "", "stories", "precision", "recall", "F1"], rows, names=2)
