"""What editorial rules cost in CPU time: `python -m benchmarks.rules CORPUS`, a folder with train and test files."""

import random
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.table import Table, figure
from wirecoder import CodedStory, Coder
from wirecoder.domain.rules.parsing import parse_rules
from wirecoder.formats.archive import read_archive

Kind = Callable[[int], str]


def cpu_seconds(work: Callable[[], object], runs: int = 3) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(runs))


def kinds(stories: Sequence[CodedStory], codes: Sequence[str]) -> dict[str, Kind]:
    """Rules that are drawn from the archive's own codes and words, less the commonest, so that many of them act."""
    chance = random.Random(0)
    counts = Counter(word for story in stories for word in set(story.body.lower().split()) if word.isalpha())
    words = [word for word, _ in counts.most_common()[500:]]
    code, word = partial(chance.choice, codes), partial(chance.choice, words)
    return {
        "by desk": lambda number: f'when.desk = "desk {number}"\nalways = "{code()}"',
        "between codes": lambda _: f'code = "{code()}"\nimplies = "flag/{chance.randrange(10)}"',
        "by words": lambda _: f'when.words = ["{word()}", "{word()} {word()}"]\nnever = "{code()}"',
    }


def rows(corpus: Path) -> Iterator[list[str]]:
    train, test = (list(read_archive([corpus / f"{part}.jsonl.gz"])) for part in ("train", "test"))
    coder = Coder.fit(train)
    files = {"none": "", "one limit and threshold": '[[rule]]\nname = "0"\nscheme = "topic"\nmost = 3\nthreshold = 0.4'}
    for name, kind in kinds(train, coder.codes).items():
        for count in (10, 5000):
            files[f"{count:,} {name}"] = "".join(f'[[rule]]\nname = "{at}"\n{kind(at)}\n' for at in range(count))

    def loaded(text: str) -> Coder:
        return coder.with_rules(parse_rules(text), check=False)

    for name, text in files.items():
        coding = cpu_seconds(partial(loaded(text).classify, test))
        yield [name, figure(1e6 * coding / len(test)), f"{cpu_seconds(partial(loaded, text), 1):.2f}"]


if __name__ == "__main__":
    print(Table("CPU time", ["rules", "µs a story", "seconds to load"], list(rows(Path(sys.argv[1])))))
