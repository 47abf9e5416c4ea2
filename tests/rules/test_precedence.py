"""What rules make of given confidences. The model's own threshold is 0.5."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rules.writing import rules
from wirecoder import AssignedCode, Assignment, Story
from wirecoder.domain.codes import scheme_of
from wirecoder.domain.rules.book import RuleBook
from wirecoder.domain.rules.deciding import decide
from wirecoder.domain.vocabulary import Vocabulary

A, B, C, D, X = "t/a", "t/b", "t/c", "t/d", "p/x"
CONFIDENCES = {A: 0.9, B: 0.8, X: 0.7, C: 0.4, D: 0.1}


def decided(named, confidences=CONFIDENCES, pinned=(), refused=(), **fields):
    surest_first = sorted(confidences.items(), key=lambda pair: -pair[1])
    codes = [AssignedCode(code, 1.0, "editor", [], []) for code in pinned] + [
        AssignedCode(code, sure, "model", [], [])
        for code, sure in surest_first
        if sure >= 0.5 and code not in (*pinned, *refused)
    ]
    assignment = Assignment("", "", 1, "coded", None, False, codes, [])

    def candidates(least):
        return [(code, sure) for code, sure in surest_first if sure >= least]

    book = RuleBook(rules(**named), Vocabulary())
    if in_force := book.for_story(Story(id="story", **fields), [each.code for each in codes], refused):
        decide(assignment, in_force, candidates, refused, Vocabulary())
    return assignment


def brief(assignment):
    """The last letter of each code, after `?` if suggested and `-` if removed, and before the name of its rule."""
    lists = {"": assignment.codes, "?": assignment.suggested, "-": assignment.removed}
    return " ".join(
        f"{mark}{each.code[-1]}{f':{each.rule}' if each.rule else ''}" for mark, some in lists.items() for each in some
    )


def implies(code, other):
    return {"code": code, "implies": other}


def excludes(code, other):
    return {"code": code, "excludes": other}


@pytest.mark.parametrize(
    ("expected", "named"),
    [
        ("d:r a b x", {"r": {"always": D}}),
        ("b x -a:r", {"r": {"never": [A, D]}}),
        ("b x ?a:r", {"r": {"suggest": [A, D]}}),
        ("a b x -d:s", {"r": {"always": D}, "s": {"never": D}}),
        ("a b x ?d:s", {"r": {"always": D}, "s": {"suggest": D}}),
        ("a b x c:r d:s", {"r": implies(X, C), "s": implies(C, D), "t": implies(D, X)}),
        ("a b x -c:t", {"r": implies(X, C), "s": implies(C, D), "t": {"never": C}}),
        ("a b ?x:s", {"r": implies(X, C), "s": {"suggest": X}}),
        ("b x -a:r", {"r": excludes(X, A)}),
        ("b x -a:r", {"r": excludes(X, A), "s": excludes(A, B)}),
        ("a x -b:s", {"r": excludes(B, A), "s": excludes(A, B)}),
        ("a:s b -x:r", {"r": excludes(X, A), "s": {"always": A}}),
        ("b x -a:r", {"r": excludes(X, A), "s": implies(A, C), "t": excludes(C, B)}),
        ("a x -b:r", {"r": {"scheme": "t", "most": 1}}),
        ("a x -b:r", {"r": {"scheme": "t", "most": 1}, "s": excludes(B, X), "t": implies(B, "p/y")}),
        ("b x -a:s", {"r": {"scheme": "t", "most": 1}, "s": {"never": A}}),
        ("d:s x -a:r -b:r", {"r": {"scheme": "t", "most": 1}, "s": {"always": D}}),
        ("a b x c:r", {"r": {"scheme": "t", "fewest": 3}}),
        ("a b x c:r d:r", {"r": {"scheme": "t", "fewest": 9}}),
        ("a b x d:r", {"r": {"scheme": "t", "fewest": 3}, "s": excludes(C, A)}),
        ("a b x d:r", {"r": {"scheme": "t", "fewest": 3}, "s": {"code": C, "threshold": 0.6}}),
        ("b x ?a:s", {"r": {"scheme": "t", "fewest": 2}, "s": {"suggest": A}}),
        ("a:r x -b:r", {"r": {"scheme": "t", "fewest": 1, "threshold": 0.95}}),
        ("a b x c:r", {"r": {"scheme": "t", "threshold": 0.4}}),
        ("a x d:s -b:r", {"r": {"scheme": "t", "threshold": 0.85}, "s": {"code": D, "threshold": 0.1}}),
        ("a b x", {"r": {"scheme": "t", "most": 1}, "s": {"when_has": X, "scheme": "t", "most": 2}}),
    ],
)
def test_each_kind_of_rule_and_how_they_meet(expected, named):
    assert brief(decided(named)) == expected
    assert brief(decided(dict(reversed(named.items())))) == expected


def test_an_editor_overrules_every_rule():
    named = {"r": {"never": A, "suggest": B, "always": D, "scheme": "t", "most": 1}, "s": excludes(X, A)}
    assert brief(decided(named, pinned=[A, B], refused=[D])) == "a b -x:s"
    assert brief(decided({"r": implies(A, [C, D])}, pinned=[A], refused=[D])) == "a c:r b x"


@pytest.mark.parametrize(
    ("conditions", "meets", "fails"),
    [
        ({"when_desk": ["Sport  Desk", "x"]}, {"desk": " SPORT desk"}, {"desk": "sport desk two"}),
        ({"when_desk": "sport"}, {"desk": "News, Sport"}, {"desk": "news sport"}),
        ({"when_source": ["Acme, Inc."]}, {"source": "Acme, Inc."}, {"source": "Other, Inc."}),
        ({"when_source": "AFP"}, {"source": "afp"}, {"desk": "afp"}),
        ({"when_slug": "soccer"}, {"slug": "BC-SOCCER-ENGLAND/"}, {"headline": "soccer"}),
        ({"when_language": "pt"}, {"language": "pt_BR"}, {}),
        ({"when_language": "pt-BR"}, {"language": "PT-br"}, {"language": "pt"}),
        ({"when_headline": "oil"}, {"headline": "Oil"}, {"body": "oil"}),
        ({"when_words": "palm oil"}, {"body": "palm oil"}, {"headline": "palm", "body": "oil"}),
        ({"when_words": "WHO", "match_case": True}, {"body": "WHO"}, {"body": "who"}),
        ({"when_words": "oil", "when_desk": "x"}, {"body": "oil", "desk": "x"}, {"body": "oil"}),
        ({"unless_words": "oil", "unless_desk": "x"}, {}, {"desk": "x"}),
        ({"when_has": "p"}, {}, {"refused": [X]}),
    ],
)
def test_a_rule_applies_only_under_its_conditions(conditions, meets, fails):
    named = {"r": {"always": D, **conditions}}
    assert ["d:r" in brief(decided(named, **fields)) for fields in (meets, fails)] == [True, False]


def test_has_counts_the_codes_that_other_rules_always_give():
    person = {"p": {"when_words": "Smith", "always": "person/smith"}}
    named = person | {"r": {"when_has": "person", "suggest": A}}
    assert brief(decided(named, body="Smith")) == "h:p b x ?a:r"
    assert brief(decided(named, body="Smith", refused=["person/smith"])) == "a b x"
    named = person | {"r": {"unless_has": "person", "always": "person/none"}}
    assert [brief(decided(named, body=name)) for name in ("Smith", "Jones")] == ["h:p a b x", "e:r a b x"]


CODES = st.sampled_from([A, B, C, D, X, "p/y"])
ANY_RULE = (
    st.dictionaries(st.sampled_from(["always", "never", "suggest"]), CODES, min_size=1, max_size=1)
    | st.builds(implies, CODES, CODES)
    | st.builds(excludes, CODES, CODES)
    | st.fixed_dictionaries({"scheme": st.sampled_from("tp"), "most": st.integers(0, 3)})
    | st.fixed_dictionaries({"scheme": st.sampled_from("tp"), "fewest": st.integers(0, 3)})
    | st.fixed_dictionaries({"code": CODES, "threshold": st.sampled_from([0.2, 0.8])})
)


@settings(max_examples=300, deadline=None)
@given(
    st.lists(ANY_RULE, max_size=10),
    st.dictionaries(CODES, st.sampled_from([0.1, 0.3, 0.6, 0.9])),
    st.dictionaries(CODES, st.booleans(), max_size=2),
)
def test_any_rules_at_all_end_in_codes_that_obey_them(listed, confidences, pins):
    pinned, refused = ([code for code in pins if pins[code] is wanted] for wanted in (True, False))
    assignment = decided({f"r{at}": rule for at, rule in enumerate(listed)}, confidences, pinned, refused)
    kept_out = [*assignment.suggested, *assignment.removed]
    codes, named = {each.code for each in assignment.codes}, [each.code for each in (*assignment.codes, *kept_out)]
    forced = {*pinned, *(rule.get("always") for rule in listed)}

    assert len(named) == len(set(named)) and all(each.rule for each in kept_out)
    assert codes.issuperset(pinned) and codes.isdisjoint(refused)
    assert {code for code, sure in confidences.items() if sure >= 0.5} <= {*named, *refused}
    for rule in listed:
        assert codes.difference(pinned).isdisjoint([rule.get("never"), rule.get("suggest")])
        if "always" in rule or ("implies" in rule and rule["code"] in codes):
            assert rule.get("always", rule.get("implies")) in (*named, *refused)
        if "excludes" in rule and len(pair := {rule["code"], rule["excludes"]}) == 2:
            assert not pair <= codes or pair <= set(pinned)
        if "most" in rule:
            in_scheme = {code for code in codes if scheme_of(code) == rule["scheme"]}
            assert len(in_scheme) <= rule["most"] or in_scheme <= forced
