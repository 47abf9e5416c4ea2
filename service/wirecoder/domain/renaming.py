"""The name under which a stored code is shown today. What is stored stays as people gave it."""

from wirecoder.domain.training_story import TrainingStory, in_vocabulary
from wirecoder.domain.vocabulary import Vocabulary


def name_today(code: str, vocabulary: Vocabulary) -> str:
    """The last in its chain of replacements. Unlike `current_code`, it may be retired or blocked."""
    passed = set()
    while (concept := vocabulary.concept(code)) and concept.replaced_by and concept.code not in passed:
        passed.add(concept.code)
        code = concept.replaced_by
    return vocabulary.resolve(code)


def codes_today(story: TrainingStory, vocabulary: Vocabulary) -> list[str]:
    """Those that the model learns, and also the retired and blocked ones, which are still the story's."""
    (learnt,) = in_vocabulary([story], vocabulary)
    names = dict.fromkeys(name_today(code, vocabulary) for code in story.codes)
    return [code for code in names if code in learnt.codes or vocabulary.current_code(code) is None]
