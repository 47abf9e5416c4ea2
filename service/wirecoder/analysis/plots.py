"""Line plots as inline SVG. Colours and type come from the report's style sheet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from wirecoder.analysis.markup import tag

WIDTH, HEIGHT = 480, 340
LEFT, RIGHT, TOP, BOTTOM = 52, 456, 12, 292
GREY = 4

Point = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    """Runs from its first tick to its last, which must differ."""

    label: str
    ticks: Sequence[float]
    number_format: str = ".0%"
    logarithmic: bool = False

    @classmethod
    def around(cls, label: str, shares: Sequence[float]) -> "Axis":
        """The narrowest run of round percentages that holds these shares."""
        low, high = 100 * min(shares, default=0), 100 * max(shares, default=1)
        step = next(step for step in (1, 2, 5, 10, 20) if high - low <= 6 * step)
        first = min(math.floor(low / step) * step, 100 - step)
        last = max(math.ceil(high / step) * step, first + step)
        return cls(label, [tick / 100 for tick in range(first, last + 1, step)])

    def place(self, value: float, start: int, end: int) -> float:
        low, high, at = (
            math.log(each) if self.logarithmic else each for each in (self.ticks[0], self.ticks[-1], value)
        )
        return round(start + (end - start) * (at - low) / (high - low), 1)


@dataclass(frozen=True)
class Line:
    """`colour` counts from 0. A line with no name is left out of the legend."""

    name: str
    colour: int
    points: Sequence[Point]
    dots: Sequence[Point] = ()
    dashed: bool = False


def plot(title: str, note: str, x_axis: Axis, y_axis: Axis, lines: Sequence[Line]) -> Element:
    drawing = tag(
        "svg",
        *_grid(x_axis, y_axis),
        *(_line(line, x_axis, y_axis) for line in lines),
        viewBox=f"0 0 {WIDTH} {HEIGHT}",
        role="img",
        aria_label=title,
    )
    legend = tag("ul", *(tag("li", line.name, class_=_style(line)) for line in lines if line.name), class_="key")
    return tag("figure", tag("h2", title), tag("p", note), drawing, legend)


def _grid(x_axis: Axis, y_axis: Axis) -> list[Element]:
    parts = [
        tag("text", x_axis.label, x=(LEFT + RIGHT) // 2, y=HEIGHT - 8, text_anchor="middle"),
        tag("text", y_axis.label, x=-(TOP + BOTTOM) // 2, y=11, text_anchor="middle", transform="rotate(-90)"),
    ]
    for tick in x_axis.ticks:
        x = x_axis.place(tick, LEFT, RIGHT)
        parts.append(tag("line", x1=x, x2=x, y1=TOP, y2=BOTTOM))
        parts.append(tag("text", format(tick, x_axis.number_format), x=x, y=BOTTOM + 18, text_anchor="middle"))
    for tick in y_axis.ticks:
        y = y_axis.place(tick, BOTTOM, TOP)
        parts.append(tag("line", x1=LEFT, x2=RIGHT, y1=y, y2=y))
        parts.append(tag("text", format(tick, y_axis.number_format), x=LEFT - 6, y=y + 4, text_anchor="end"))
    return parts


def _line(line: Line, x_axis: Axis, y_axis: Axis) -> Element:
    def placed(point: Point) -> Point:
        return x_axis.place(point[0], LEFT, RIGHT), y_axis.place(point[1], BOTTOM, TOP)

    def dot(point: Point) -> Element:
        x, y = placed(point)
        tip = f"{x_axis.label} {point[0]:{x_axis.number_format}}, {y_axis.label} {point[1]:.1%}"
        return tag("circle", tag("title", tip), cx=x, cy=y, r=3.5)

    path = tag("polyline", points=" ".join(f"{x},{y}" for x, y in map(placed, line.points)))
    return tag("g", path, *map(dot, line.dots), class_=_style(line))


def _style(line: Line) -> str:
    return f"colour-{line.colour}" + (" dashed" if line.dashed else "")
