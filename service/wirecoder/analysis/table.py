"""A titled table of text, and its form in a terminal."""

from dataclasses import dataclass

from rich.cells import cell_len


@dataclass(frozen=True)
class Table:
    """The first `names` columns are text, aligned left. The rest are figures, aligned right."""

    title: str
    headings: list[str]
    rows: list[list[str]]
    names: int = 1

    def __str__(self) -> str:
        """Never wrapped or cut to fit a window, so that each row stays one line for `grep`."""
        rows = [[printable(cell) for cell in row] for row in (self.headings, *self.rows)]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

        def padded(column: int, cell: str) -> str:
            gap = " " * (widths[column] - cell_len(cell))
            return cell + gap if column < self.names else gap + cell

        lines = ("  " + "  ".join(padded(*each) for each in enumerate(row)).rstrip() for row in rows)
        return "\n".join([printable(self.title), *lines])


def percent(share: float | None) -> str:
    return "–" if share is None else f"{100 * share:.1f}"


def printable(text: str) -> str:
    """Replaces line breaks and control characters, which a terminal would act on, with spaces."""
    return "".join(character if character.isprintable() else " " for character in text)
