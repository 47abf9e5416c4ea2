"""Results, as Markdown."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from wirecoder import CodedStory
from wirecoder.analysis.scoring import score


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        lines = [self.columns, ["---"] * len(self.columns), *self.rows]
        return f"**{self.title}**\n\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def figure(number: float) -> str:
    """Three significant digits, which is already more than a timing can repeat."""
    return f"{float(f'{number:.3g}'):,.10g}"


def ratio(ours: float, theirs: float) -> str:
    return f"{ours / theirs:.2f}x"


def megabytes(size: float) -> str:
    return figure(size / 1e6)


def accuracy(given: Sequence[Collection[str]], stories: Sequence[CodedStory]) -> str:
    card = score(given, [story.codes for story in stories])
    return f"{100 * card.micro_f1:.1f} / {100 * card.macro_f1:.1f}"
