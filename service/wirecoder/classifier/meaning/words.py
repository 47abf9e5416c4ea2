"""Stands in for the stories that a code lacks: a text of the words nearest to its meaning."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from wirecoder.classifier.meaning.codings import Coding, Codings
from wirecoder.classifier.meaning.interface import Encoder
from wirecoder.classifier.meaning.matrices import products_highest, unit
from wirecoder.classifier.meaning.names import Scheme, lineage, name_of
from wirecoder.classifier.meaning.wire import CERTAINTY
from wirecoder.domain.messages import CodedStory
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.support.progress import Progress

MOST_WORDS, MOST_OWN_WORDS = 12_000, 4_000
WORDS_ALONE, WORDS_BESIDE_STORIES = 40, 12

COMMON_WORDS, COMMON_WORDS_ID = 120, "words for no code"
"""Lists alone cannot show that words such as "the" say nothing, so one more text has those."""

ENOUGH_STORIES = 5
"""A code that editors have given to this many needs no words."""


def add_words(
    codings: Codings,
    schemes: Mapping[str, Scheme],
    coded: Sequence[CodedStory],
    vocabulary: Vocabulary,
    encoder: Encoder,
    progress: Progress,
) -> None:
    """Each text has its own code and those above it."""
    counts = Counter(() if codings.is_words_alone else (code for story in coded for code in story.codes))
    length = WORDS_ALONE if codings.has_few_stories else WORDS_BESIDE_STORIES
    known = encoder.words()
    words = [word for word in known if len(word) > 3][:MOST_WORDS]
    if codings.is_words_alone:
        common = " ".join(known[:COMMON_WORDS])
        codings.words.append(CodedStory(id=COMMON_WORDS_ID, body=common, codes=[]))
        # The model knows few whole words of any language but English.
        own = re.findall(r"[^\W\d_]{4,30}", " ".join(f"{it.headline} {it.body}" for it in coded).lower())
        words = list(dict.fromkeys(words + [word for word, _ in Counter(own).most_common(MOST_OWN_WORDS)]))
    vectors = encoder.vectors(words, progress)
    vectors = unit(vectors - vectors.mean(0))
    for name, scheme in schemes.items():
        nearest = products_highest(scheme.vectors, vectors, length)
        for code, (start, end) in zip(scheme.codes, pairwise(nearest.indptr), strict=True):
            if counts[code] >= ENOUGH_STORIES:
                continue
            body = " ".join(words[word] for word in nearest.indices[start:end][np.argsort(-nearest.data[start:end])])
            text = CodedStory(id=f"words for {code}", headline=name_of(code, vocabulary), body=body, codes=[])
            line = lineage(code, vocabulary)
            codings.words.append(text)
            codings.by_scheme[name][text.id] = Coding(dict.fromkeys(line, CERTAINTY), line)
