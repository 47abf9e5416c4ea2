"""Proposes a Media Topic for each house code, from the meaning of its stories and its name, unless that is a number."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from wirecoder.classifier.meaning import reading
from wirecoder.classifier.meaning.interface import Pretrained
from wirecoder.classifier.meaning.matrices import unit
from wirecoder.classifier.meaning.names import description, name_of
from wirecoder.domain.codes import scheme_of
from wirecoder.domain.messages import CodedStory
from wirecoder.domain.newscodes import MEDIA_TOPICS
from wirecoder.domain.training_story import in_vocabulary
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.support.errors import WirecoderError
from wirecoder.support.progress import Progress, silent

STORIES_PER_CODE = 20
ALTERNATIVES = 3

LEAST_SIMILARITY = 0.35
"""Below this nothing is proposed. A code for a place or a person has no Media Topic."""


class Proposal(NamedTuple):
    code: str
    stories: int
    similarity: float
    match: str | None
    alternatives: list[str]


def propose(
    archive: Iterable[CodedStory], vocabulary: Vocabulary, pretrained: Pretrained, progress: Progress = silent
) -> list[Proposal]:
    """For each of the archive's codes that is not mapped yet, those with most stories first."""
    topics = [code for code in vocabulary.labels() if scheme_of(code) == MEDIA_TOPICS]
    if len(topics) < 2:
        raise WirecoderError("the vocabulary has no Media Topics: give IPTC's file with --vocabulary")
    stories, _ = reading.current(list(in_vocabulary(archive, vocabulary)), ())
    stories_of = defaultdict(list)
    for number, story in enumerate(stories):
        for code in story.codes:
            if scheme_of(code) != MEDIA_TOPICS and not vocabulary.matches(code):
                stories_of[code].append(number)
    if not stories_of:
        return []
    codes = sorted(stories_of, key=lambda code: (-len(stories_of[code]), code))
    samples = [stories_of[code][:: len(stories_of[code]) // STORIES_PER_CODE + 1] for code in codes]
    read = sorted({number for sample in samples for number in sample})

    leads = [reading.lead_of(stories[number]) for number in read]
    languages = reading.settled(pretrained.languages(leads), leads)
    encoder = pretrained.encoder(english=bool((languages == "en").all()))
    described = encoder.vectors([description(code, vocabulary) for code in topics], progress)
    vectors = reading.centred(encoder.vectors(leads, progress), languages, described.mean(0))
    profiles = unit(np.array([vectors[np.searchsorted(read, sample)].mean(0) for sample in samples]))
    theirs, ours = (encoder.vectors([name_of(code, vocabulary) for code in each], progress) for each in (topics, codes))
    by_name = unit(ours - theirs.mean(0)) @ unit(theirs - theirs.mean(0)).T
    by_stories = profiles @ unit(described - described.mean(0)).T
    is_named = np.array([any(map(str.isalpha, name_of(code, vocabulary))) for code in codes])
    similarities = np.where(is_named[:, None], (by_name + by_stories) / 2, by_stories)

    proposals = []
    for code, row in zip(codes, similarities, strict=True):
        nearest, best = [topics[topic] for topic in np.argsort(-row)[: ALTERNATIVES + 1]], float(row.max())
        match = nearest.pop(0) if best >= LEAST_SIMILARITY else None
        proposals.append(Proposal(code, len(stories_of[code]), round(best, 2), match, nearest[:ALTERNATIVES]))
    return proposals
