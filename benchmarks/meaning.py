"""How well `--meaning` codes with no archive, with a small one and across languages, and how well `map` proposes.

Run as `python -m benchmarks.meaning CORPORA MASAKHANE MEDIA_TOPICS`.
"""

import argparse
import csv
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from benchmarks.corpus import read_stories
from benchmarks.table import Table
from wirecoder import CodedStory, Coder, Meaning, read_vocabulary
from wirecoder.analysis.curves import calibration, calibration_error
from wirecoder.analysis.matching import propose
from wirecoder.analysis.scoring import score
from wirecoder.classifier.meaning.names import lineage, name_of
from wirecoder.domain.codes import words_of
from wirecoder.domain.vocabulary import Concept, Vocabulary

TOP_LEVELS = {"business": 4, "entertainment": 1, "health": 7, "politics": 11, "sports": 15, "technology": 13}
SECTIONS = {
    "10kgnad-de-small": {
        "sport": "sports", "wirtschaft": "business", "web": "technology", "kultur": "entertainment",
        "inland": "politics",
    },
    "livedoor-ja": {"sports-watch": "sports", "movie-enter": "entertainment", "it-life-hack": "technology"},
}  # fmt: skip
"""The codes of other corpora that are also sections of MasakhaNEWS."""

UNCODED = {"nyt-snippets": 5000, "reuters-wire": 3000}
SIZES = (0, 50, 200, 1000, 10_000)

Stories = Sequence[CodedStory]


def masakhane(folder: Path, language: str, part: str) -> list[CodedStory]:
    csv.field_size_limit(10**8)
    with (folder / language / f"{part}.tsv").open(encoding="utf-8") as file:
        return [
            CodedStory(
                id=f"{language}-{part}-{at}", headline=row["headline"], body=row["text"], codes=[row["category"]]
            )
            for at, row in enumerate(csv.DictReader(file, delimiter="\t"))
        ]


def named(stories: Stories) -> Vocabulary:
    return Vocabulary([Concept(code, (words_of(code),)) for code in sorted({it for s in stories for it in s.codes})])


def f1(coder: Coder, stories: Stories) -> str:
    """Micro-F1, and in brackets the calibration error."""
    given = [{it.code: it.confidence for it in each.codes} for each in coder.classify(stories, reasons=False)]
    expected = [story.codes for story in stories]
    return f"{100 * score(given, expected).micro_f1:.1f} ({calibration_error(calibration(given, expected)) or 0:.2f})"


def sections_right(coder: Coder, stories: Stories) -> int:
    pairs = zip(coder.classify(stories, reasons=False), stories, strict=True)
    tops = [(lineage(each.codes[0].code, coder.vocabulary)[0], story.codes[0]) for each, story in pairs if each.codes]
    return sum(top == f"medtop:{TOP_LEVELS[section]:02}000000" for top, section in tops)


def media_topics(dev: Stories, test: Stories, topics: Vocabulary, meaning: Meaning) -> Table:
    def right(uncoded: Stories, stories: Stories) -> int:
        return sections_right(Coder.fit([], vocabulary=topics, meaning=meaning, uncoded=uncoded), stories)

    halves = sum(right([*dev, *test[1 - half :: 2]], test[half::2]) for half in (0, 1))
    cells = [f"{100 * count / len(test):.1f}" for count in (halves, right(test, test), right([], test))]
    return Table("Media Topics: the top level is the section, %", ["new stories", "among them", "no wire"], [cells])


def foreign_wires(corpora: Path, folder: Path) -> Iterator[tuple[str, Stories, Stories]]:
    yield "French", masakhane(folder, "fra", "dev"), masakhane(folder, "fra", "test")
    for name, sections in SECTIONS.items():
        parts = (read_stories(corpora / name / f"{part}.jsonl.gz") for part in ("train", "test"))
        pairs = ([(story, sections.get(story.codes[0].partition("/")[2])) for story in part] for part in parts)
        train, test = ([replace(story, codes=[section]) for story, section in part if section] for part in pairs)
        yield name, train[:: len(train) // 1000 + 1], test


def languages(archive: Stories, corpora: Path, folder: Path, meaning: Meaning) -> Table:
    rows = []
    for name, wire, test in foreign_wires(corpora, folder):
        coders = (Coder.fit(archive, meaning=meaning, uncoded=uncoded) for uncoded in (wire, [*wire, *test]))
        rows.append([name, f"{len(wire):,}", *(f1(coder, test) for coder in coders)])
    return Table("An English archive", ["wire", "uncoded", "new stories", "among them"], rows)


def learning_curve(corpus: Path, meaning: Meaning) -> Table:
    train, test = (read_stories(corpus / f"{part}.jsonl.gz") for part in ("train", "test"))
    train.sort(key=lambda story: story.published.timestamp() if story.published else 0)
    count, vocabulary = UNCODED[corpus.name], named(train)
    coded = random.Random(0).sample(train[:-count], len(train) - count)

    def row(**teacher: object) -> list[str]:
        return [f1(Coder.fit(coded[:size], vocabulary=vocabulary, **teacher), test) for size in SIZES]

    among = f1(Coder.fit([], vocabulary=vocabulary, meaning=meaning, uncoded=test[:count]), test[:count])
    rows = [["default", *row(), ""], ["--meaning", *row(meaning=meaning, uncoded=train[-count:]), among]]
    return Table(corpus.name, ["coded stories", *map(str, SIZES), "0, among them"], rows)


def mapping(archive: Stories, topics: Vocabulary, meaning: Meaning) -> Table:
    """A code that is named as a Media Topic is should be mapped to it, even with its name hidden."""
    by_label = {labels[0].casefold(): code for code, labels in topics.labels().items()}
    counts = Counter(code for story in archive for code in story.codes)
    common = {code: name_of(code, topics) for code in sorted(counts) if counts[code] >= 10}
    right = {code: by_label[name] for code, name in common.items() if name in by_label}
    rows = []
    for title, names in (
        ("shown", {it: it for it in right}),
        ("hidden", {it: f"x/{at}" for at, it in enumerate(right)}),
    ):
        renamed = [replace(story, codes=[names[it] for it in story.codes if it in names]) for story in archive]
        wanted = {names[code]: topic for code, topic in right.items()}
        found = [(it, wanted[it.code]) for it in propose(renamed, topics, meaning)]
        counted = (
            sum(it.match is not None for it, _ in found),
            sum(it.match == topic for it, topic in found),
            sum(topic in (it.match, *it.alternatives) for it, topic in found),
        )
        rows.append([title, str(len(found)), *map(str, counted)])
    return Table("map, on nyt-snippets", ["names", "codes", "proposed", "right", "right or an alternative"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.meaning", description=__doc__)
    parser.add_argument("corpora", type=Path, metavar="CORPORA", help="holds a folder for each corpus")
    parser.add_argument("masakhane", type=Path, metavar="MASAKHANE", help="MasakhaNEWS's `data` folder")
    parser.add_argument("topics", type=Path, metavar="MEDIA_TOPICS", help="IPTC's JSON file")
    arguments = parser.parse_args()
    topics, meaning = read_vocabulary([arguments.topics]), Meaning()
    dev, test = (masakhane(arguments.masakhane, "eng", part) for part in ("dev", "test"))
    print(media_topics(dev, test, topics, meaning), flush=True)
    print(languages([*dev, *test], arguments.corpora, arguments.masakhane, meaning), flush=True)
    for name in UNCODED:
        print(learning_curve(arguments.corpora / name, meaning), flush=True)
    print(mapping(read_stories(arguments.corpora / "nyt-snippets" / "train.jsonl.gz"), topics, meaning))


if __name__ == "__main__":
    main()
