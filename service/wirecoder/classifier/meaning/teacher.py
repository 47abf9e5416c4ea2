"""Works out provisional codings, scheme by scheme, from the codes' names and whatever editors have coded."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from wirecoder.classifier.compiled import Array
from wirecoder.classifier.meaning import reading
from wirecoder.classifier.meaning.codings import Coding, Codings, codings_of
from wirecoder.classifier.meaning.editors import Editors, Lexical
from wirecoder.classifier.meaning.interface import Pretrained
from wirecoder.classifier.meaning.names import Scheme
from wirecoder.classifier.meaning.wire import Wire
from wirecoder.classifier.meaning.words import add_words
from wirecoder.domain.codes import scheme_of
from wirecoder.domain.messages import CodedStory, Story
from wirecoder.domain.vocabulary import Vocabulary
from wirecoder.support.progress import Progress

MOST_UNCODED, MOST_CODED = 10_000, 4_000
"""The teacher reads only this many, from the end. The lexical model still learns from every coded story."""

USUAL_SHARE = 0.1
"""If editors give a general scheme to fewer of their stories than this, the others were not coded for it."""

LEAST_STORIES, LEAST_CODED = 40, 25
"""A fit needs the first many distinct stories, coded or not, or else the second many coded ones. Fewer mislead it."""

SHORT_WIRE = 300
"""Fewer uncoded stories do not show what their language looks like."""


def teach(
    archive: Sequence[CodedStory],
    others: Iterable[Story],
    vocabulary: Vocabulary,
    pretrained: Pretrained,
    lexical: Lexical,
    progress: Progress,
) -> Codings:
    """Both kinds of story are read by the lifecycle's rules, so none that is held or killed reaches the model."""
    coded, uncoded = reading.current(archive, others)
    uncoded = uncoded[-MOST_UNCODED:]
    codes_of = defaultdict(list)
    for code in sorted({*vocabulary.labels(), *(code for story in coded for code in story.codes)}):
        codes_of[scheme_of(code)].append(code)
    known = _teachable(codes_of, coded, vocabulary)
    unfinished = [name for name, own in known.items() if own.sum() < max(len(coded), 1)]
    has_few_coded = len(coded) < LEAST_CODED
    wanted = list(known) if uncoded or has_few_coded else unfinished
    if not wanted:
        return Codings([], [], {})

    stories = [*coded[-MOST_CODED:], *uncoded]
    leads = [reading.lead_of(story) for story in stories]
    languages = reading.settled(pretrained.languages(leads), leads)
    encoder = pretrained.encoder(english=bool((languages == "en").all()))
    schemes = {name: Scheme(codes_of[name], vocabulary, encoder, progress) for name in wanted}
    is_words_alone = has_few_coded and len(set(leads)) < LEAST_STORIES
    has_few_stories = is_words_alone or (has_few_coded and len(stories) < SHORT_WIRE)
    result = Codings([] if is_words_alone else uncoded, [], {it: {} for it in wanted}, has_few_stories, is_words_alone)
    if not is_words_alone and (uncoded or unfinished):
        usual = np.concatenate([scheme.described for scheme in schemes.values()]).mean(0)
        vectors = reading.centred(encoder.vectors(leads, progress), languages, usual)
        progress("Coding provisionally", 0, None)
        wire = Wire(reading.terms_of(stories), vectors)
        editors = Editors(coded, stories, len(stories) - len(uncoded), languages, wire, lexical)
        for name, scheme in schemes.items():
            is_known = np.pad(known[name][-MOST_CODED:], (0, len(uncoded)))
            probabilities = scheme.probabilities(wire)
            if is_known.any():
                probabilities = editors.revised(probabilities, scheme.codes, is_known)
            # Stories that the teacher did not read have no codes in the scheme, but must not be taken to lack them.
            by_id = {story.id: Coding({}, []) for story, own in zip(coded, known[name], strict=True) if not own}
            rest = np.flatnonzero(~is_known)
            codings = codings_of(probabilities[rest], scheme.codes)
            result.by_scheme[name] = by_id | {stories[at].id: it for at, it in zip(rest, codings, strict=True)}
        if not (unfinished or has_few_coded or editors.are_outdone()):
            return result.only([stories[at] for at in np.flatnonzero(editors.is_foreign) if not stories[at].codes])
    add_words(result, schemes, coded, vocabulary, encoder, progress)
    return result if result.words or any(result.by_scheme.values()) else Codings([], [], {})


def _teachable(
    codes_of: Mapping[str, Sequence[str]], coded: Sequence[CodedStory], vocabulary: Vocabulary
) -> dict[str, Array]:
    """`_coded_for`, of the schemes that the teacher can say something about."""
    # Editors' stories cannot tell where a code belongs, if it is the only one and they all have it.
    if sum(map(len, codes_of.values())) == 1 and all(story.codes for story in coded):
        return {}
    # Names are judged against each other, so a lone code would go to every story.
    known = _coded_for(codes_of, coded, vocabulary)
    return {name: own for name, own in known.items() if own.any() or len(codes_of[name]) > 1}


def _coded_for(schemes: Iterable[str], coded: Sequence[CodedStory], vocabulary: Vocabulary) -> dict[str, Array]:
    """For each scheme, a mask of the stories whose codes in it, even if there are none, are as editors wanted.

    A flat list beside others that editors use, such as one of companies, is just seldom needed. A scheme is general,
    so that every story should have some of it, if it has a hierarchy or if editors hardly use the vocabulary at all.
    """
    used = [set(map(scheme_of, story.codes)) for story in coded]
    enough = USUAL_SHARE * len(coded)
    general = {scheme_of(concept.code) for concept in vocabulary.concepts if concept.parents}
    if sum(not own.isdisjoint(vocabulary.schemes) for own in used) < enough:
        general |= vocabulary.schemes
    has = {scheme: np.array([scheme in own for own in used], np.bool_) for scheme in schemes}
    return {scheme: own | (scheme not in general or own.sum() >= enough) for scheme, own in has.items()}
