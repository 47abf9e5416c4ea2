"""Any number of stories of any length, made from a real archive. For time and memory only.

A story takes a real one's headline and codes, and fills its body with sentences from stories with those codes.
Copying alone would give a million stories the vocabulary of ten thousand, so two kinds of word are respelt:

- Uncommon words take the suffix of the story's desk, as do its codes. More desks make more codes.
- Rare words, which are mostly names, take a suffix drawn from a Zipf distribution. Most recur, yet new ones never stop.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import count
from random import Random

from wirecoder import CodedStory

WORD = re.compile(r"[^\W\d_]+")
SENTENCE_END = re.compile(r"(?<=[.?!])\s+(?=[A-Z\"<])")
DESK_MARK, NAME_MARK = "\x00", "\x01"

RARE_IN_AT_MOST = 3
UNCOMMON_SHARE = 0.003
# With this tail the count of distinct names grows as the 0.6th power of the text, as Heaps' law has it for news.
ZIPF_TAIL = 0.7
LONGEST_SENTENCE = 60
FIRST_PUBLISHED = datetime(2020, 1, 1, tzinfo=UTC)


class Generator:
    def __init__(self, archive: Sequence[CodedStory]) -> None:
        stories_with = Counter(
            word for story in archive for word in set(WORD.findall(f"{story.headline} {story.body}".lower()))
        )

        def marked(word: re.Match[str]) -> str:
            stories = stories_with[word[0].lower()]
            if stories <= RARE_IN_AT_MOST:
                return word[0] + NAME_MARK
            return word[0] + DESK_MARK if stories <= UNCOMMON_SHARE * len(archive) else word[0]

        self._seeds = [(WORD.sub(marked, story.headline), story.codes) for story in archive if story.body]
        self._sentences: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for story in filter(lambda story: story.body, archive):
            for sentence in SENTENCE_END.split(WORD.sub(marked, story.body)):
                words = sentence.split()[:LONGEST_SENTENCE]
                for code in story.codes:
                    self._sentences[code].append((" ".join(words), len(words)))

    def stories(self, name: str, words: int, codes: int = 0) -> Iterator[CodedStory]:
        """Endless stories of about so many words, with at least so many codes among them. `name` seeds them."""
        random = Random(name)
        desks = codes // len(self._sentences) + 1
        for number in count():
            headline, real_codes = random.choice(self._seeds)
            desk = _suffix(random.randrange(desks))
            names = _suffix(int(random.paretovariate(ZIPF_TAIL)) - 1)
            body = self._body(real_codes, words, random)
            yield CodedStory(
                id=f"{name}-{number}",
                headline=headline.replace(DESK_MARK, desk).replace(NAME_MARK, names),
                body=body.replace(DESK_MARK, desk).replace(NAME_MARK, names),
                published=FIRST_PUBLISHED + timedelta(minutes=number),
                codes=[code + desk for code in real_codes],
            )

    def _body(self, codes: Sequence[str], words: int, random: Random) -> str:
        sentences = []
        while words > 0:
            sentence, length = random.choice(self._sentences[random.choice(codes)])
            sentences.append(sentence)
            words -= length
        return " ".join(sentences)


def _suffix(number: int) -> str:
    """Nothing for 0, then a, b, ... z, aa: letters, so that every tokeniser keeps the word in one piece."""
    return _suffix((number - 1) // 26) + chr(ord("a") + (number - 1) % 26) if number else ""
