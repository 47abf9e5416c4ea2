"""How often the gate refuses a good import and passes a spoilt one.

Only a corpus's training split is used. Each shuffle of it gives an archive, an import and a wire, and each trial draws
its judged stories from that wire. Run as `python -m benchmarks.gate CORPUS`.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean

from wirecoder.classifier.recipe import Recipe
from wirecoder.domain.tally import Tally
from wirecoder.domain.training_story import TrainingStory
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.formats.archive import read_archive
from wirecoder.runtime.comparison import compare
from wirecoder.runtime.trial import marks_of

ARCHIVE, WIRE = 3000, 3000
IMPORTS = ((30, 0.0), (300, 0.0), (3000, 0.0), (300, 1.0), (1000, 1.0), (3000, 0.5), (3000, 1.0))
"""How many stories, and the share of them that have another story's codes."""

JUDGED = (30, 100, 500)
SHUFFLES, DRAWS = 3, 300


def scrambled(stories: Sequence[TrainingStory], share: float, chance: random.Random) -> list[TrainingStory]:
    spoilt = round(share * len(stories))
    codes = chance.sample([story.codes for story in stories[:spoilt]], spoilt)
    swapped = [
        TrainingStory(id=story.id, headline=story.headline, body=story.body, codes=other)
        for story, other in zip(stories, codes, strict=False)
    ]
    return [*swapped, *stories[spoilt:]]


def refusals(
    serving: Mapping[str, Tally], other: Mapping[str, Tally], pool: Sequence[str], size: int, chance: random.Random
) -> float:
    draws = (chance.sample(pool, size) for _ in range(DRAWS))
    return mean(compare([serving[id] for id in ids], [other[id] for id in ids]).is_clearly_worse for ids in draws)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    stories = [
        TrainingStory(id=story.id, headline=story.headline, body=story.body, codes=story.codes)
        for story in read_archive([parser.parse_args().corpus / "train.jsonl.gz"], None)
    ]
    results: defaultdict[tuple[int, float], list[list[float]]] = defaultdict(list)
    for seed in range(SHUFFLES):
        chance = random.Random(seed)
        chance.shuffle(stories)
        archive, wire, rest = stories[:ARCHIVE], stories[ARCHIVE : ARCHIVE + WIRE], stories[ARCHIVE + WIRE :]
        serving = marks_of(archive, Recipe(), Vocabulary(), wire).tallies
        for size, share in IMPORTS:
            other = marks_of([*archive, *scrambled(rest[:size], share, chance)], Recipe(), Vocabulary(), wire).tallies
            every = sorted(serving.keys() & other.keys())
            mistakes = [id for id in every if serving[id].wrong or serving[id].missed]
            gain = mean(compare([serving[id] for id in every], [other[id] for id in every]).gain_interval)
            shares = [refusals(serving, other, pool, judged, chance) for pool in (every, mistakes) for judged in JUDGED]
            results[size, share].append([gain, *shares])

    print(f"In percent: the change in F1, then refusals with {JUDGED} judged stories, at random and mistakes only")
    for (size, share), rows in results.items():
        figures = (f"{100 * mean(column):6.1f}" for column in zip(*rows, strict=True))
        print(f"{size:5} stories, {share:4.0%} scrambled", *figures)


if __name__ == "__main__":
    main()
