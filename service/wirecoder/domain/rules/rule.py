"""What a rule says. The fields have the names of the keys in a rules file."""

from collections.abc import Iterator

from msgspec import Struct, structs

from wirecoder.domain.rules.lines import line_of
from wirecoder.support.errors import BadInput

Texts = tuple[str, ...]

CODE_KEYS = ("code", "always", "never", "suggest", "implies", "excludes")
PHRASE_KEYS = ("words", "headline", "slug")

_CONDITIONS = {
    "desk": "the desk is",
    "source": "the source is",
    "language": "the language is",
    "slug": "the slug has",
    "headline": "the headline has",
    "words": "the story has",
    "has": "the story is coded with",
}


class Conditions(Struct, frozen=True, omit_defaults=True):
    """Each is met by any one of its values. `has` lists codes and schemes that the story has been given."""

    words: Texts = ()
    headline: Texts = ()
    slug: Texts = ()
    has: Texts = ()
    source: Texts = ()
    desk: Texts = ()
    language: Texts = ()

    def stated(self) -> dict[str, Texts]:
        """Those that fewest stories are likely to meet come first."""
        return {key: values for key, values in structs.asdict(self).items() if values}


class Rule(Struct, frozen=True, omit_defaults=True):
    """It applies to a story that meets all of `when` and none of `unless`."""

    name: str
    when: Conditions = Conditions()
    unless: Conditions = Conditions()
    match_case: bool = False
    always: Texts = ()
    never: Texts = ()
    suggest: Texts = ()
    code: Texts = ()
    """What `implies`, `excludes` and `threshold` are said of."""
    implies: Texts = ()
    excludes: Texts = ()
    scheme: Texts = ()
    """What `fewest`, `most` and `threshold` are said of."""
    fewest: int | None = None
    most: int | None = None
    threshold: float | None = None
    narrower: bool = True
    """Whether `never`, `suggest`, `excludes`, `code` and `has` cover the codes below theirs in the vocabulary."""

    def described(self) -> str:
        """One plain sentence."""
        clauses = list(self._effects())
        for word, conditions, joiner in (("when", self.when, " and "), ("unless", self.unless, " or ")):
            if stated := conditions.stated():
                tests = (f"{text} {' or '.join(stated[key])}" for key, text in _CONDITIONS.items() if key in stated)
                clauses.append(f"{word} {joiner.join(tests)}")
        sentence = ", ".join(clauses)
        return f"{sentence[:1].upper()}{sentence[1:]}."

    def _effects(self) -> Iterator[str]:
        for verb, codes in (("always give", self.always), ("never give", self.never), ("only suggest", self.suggest)):
            if codes:
                yield f"{verb} {', '.join(codes)}"
        for verb, codes in (("give", self.implies), ("do not give", self.excludes)):
            if codes:
                yield f"{verb} {', '.join(codes)} with {' or '.join(self.code)}"
        for bound, number in (("least", self.fewest), ("most", self.most)):
            if number is not None:
                yield f"give at {bound} {number} of {', '.join(self.scheme)}"
        if self.threshold is not None:
            yield f"give {', '.join(self.code + self.scheme)} from a confidence of {self.threshold:g}"


class Rules(Struct, frozen=True):
    """A file of rules, with its `text`. It is false if it has no rule. `new_codes` need not be in the archive."""

    rules: tuple[Rule, ...] = ()
    new_codes: Texts = ()
    text: str = ""
    file: str = "the rules"

    def __len__(self) -> int:
        return len(self.rules)

    def mistake(self, number: int | None, message: str, *path: str) -> BadInput:
        """An error that names the line of the rule with this index, or of the keys and value in `path` within it."""
        return BadInput(f"{self.file}, line {line_of(self.text, number, path)}: {message}")


NO_RULES = Rules()
