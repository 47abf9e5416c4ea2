"""A mistake in a file of rules is refused with its line, which each case marks."""

import gzip

import pytest

from tests.rules.writing import EXAMPLES, rules
from wirecoder import BadInput, read_rules
from wirecoder.domain.rules.checking import check_rules
from wirecoder.domain.rules.parsing import parse_rules
from wirecoder.domain.vocabulary import Concept, Vocabulary

VOCABULARY = Vocabulary(
    [
        Concept("topic/a"),
        Concept("topic/b"),
        Concept("topic/c", parents=("topic/b",)),
        Concept("topic/old", replaced_by="topic/a"),
    ]
)
IN_USE = ["place/ghana", "place/peru"]
FIRST = '''# A comment with [[rule]] and never = "topic/a" in it
[["rule"]]
name = """Two lines
[[rule]]"""
when.words = ["most", "#1"]
always = "place/peru"

[[rule]]
name = "Second"
'''
THIRD = '\n[[rule]]\nname = "Third"\n'


@pytest.mark.parametrize(
    ("rest", "said"),
    [
        ("never = topic/a #!", "not TOML"),
        ("never = “topic/a” #!", "straight quotes"),
        ('never = "topic/a"\nnever = "topic/b" #!', "not TOML"),
        ('never = ["topic/a", #!', "not TOML"),
        ('nevr = "topic/a" #!', "did you mean 'never'"),
        ('never = "topic/a"\ndesk = "sport" #!', "write when.desk"),
        ('never = "topic/a"\n[rule.when]\ndesk = "word"\nword = "x" #!', "did you mean 'words'"),
        ('never = "topic/a"\nnew_codes = "x/y" #!', "above the first rule"),
        ('never = "topic/a"\n[[rules]] #!', "did you mean 'rule'"),
        ('never = [\n"topic/a",\n7, #!\n]', "takes a text"),
        ('never = "topic/a"\nwhen.words = "oil, gas" #!', "looks like a list"),
        ('never = "topic/a"\nwhen.desk = [\n"news",\n"sport*", #!\n]', "matched whole"),
        ('[rule.when]\ndesk = "sport"\nnever = "topic/a" #!', "no condition"),
        ('suggest = "topic" #!', "is a scheme"),
        ("never = [] #!", "takes a text"),
        ('scheme = "topic"\nmost = "2" #!', "whole number"),
        ('scheme = "topic"\nmost = true #!', "whole number"),
        ('scheme = "topic"\nthreshold = 80 #!', "at most 1"),
        ('scheme = "topic"\nthreshold = nan #!', "at most 1"),
        ('implies = "topic/a" #!', "needs 'code'"),
        ('code = "topic/a" #!\nnever = "topic/b"', "needs 'implies' or"),
        ('never = "topic/a"\n[[rule]] #!\nnever = "topic/b"', "needs a name"),
        ('never = "topic/a"\n[[rule]] #!\nname = "Idle"', "does nothing"),
        ('never = "topic/a"\n[[rule]]\nnever = "topic/b"\nname = "Second" #!', "earlier rule"),
        ('never = "topic/a"\nwhen.language = "French" #!', "a tag such as"),
        ('never = "topic/a"\nwhen.words = [\n"oil",\n"(a+)+$", #!\n]', "regular expression"),
        ('never = "topic/a"\nwhen.words = "*oil" #!', "may only end"),
        ('never = "topic/a"\nwhen.words = "col*r" #!', "may only end"),
        ('never = "topic/a"\nwhen.words = "--" #!', "from 1 to 32"),
        ('never = "topic/a"\nwhen.desk = "x"\nunless.desk = "x" #!', "never apply"),
        ('never = [\n"topic/a",\n"topic/z", #!\n]', "unknown code 'topic/z'"),
        ('always = "topic/old" #!', "retired; use 'topic/a'"),
        ('always = "place/gana" #!', "did you mean 'place/ghana'"),
        ('never = "topic/a"\nwhen.has = "person" #!', "no story has"),
        ('most = 1\nscheme = "topics" #!', "no code is in the scheme"),
        ('never = "topic/a"\nalways = "topic/a" #!', "never lets it"),
        (f'never = "topic/b"{THIRD}when.desk = "x"\nalways = "topic/c" #!', "'Second' never lets it"),
        (f'code = "topic/a"\nimplies = "topic/b" #!{THIRD}never = "topic/b"', "'Third' never lets it"),
        ('code = "topic/a"\nexcludes = "topic/a" #!', "exclude itself"),
        (
            f'code = "topic/a"\nimplies = "topic/b" #!{THIRD}code = "topic/b"\nimplies = "place/ghana"\n'
            '[[rule]]\nname = "Last"\ncode = "place/ghana"\nexcludes = "topic/a"',
            "'Last' keeps apart",
        ),
        ('code = "topic/a"\nexcludes = "topic/b"\nalways = ["topic/a", "topic/b"] #!', "keeps apart"),
        ('scheme = "topic"\nmost = 1\nalways = ["topic/a", "topic/b"] #!', "allows 1"),
        (f'scheme = "topic"\nmost = 1{THIRD}scheme = "topic"\nfewest = 2 #!', "at most 1"),
        (f'code = "topic/a"\nthreshold = 0.5{THIRD}code = "topic/a"\nthreshold = 0.6 #!', "0.5 in the rule 'Second'"),
    ],
)
def test_a_mistake_is_refused_with_its_line(rest, said):
    text = FIRST + rest + "\n"
    with pytest.raises(BadInput) as refusal:
        check_rules(parse_rules(text, "rules.toml"), VOCABULARY, IN_USE)
    line = text[: text.index("#!")].count("\n") + 1
    assert str(refusal.value).startswith(f"rules.toml, line {line}: ") and said in str(refusal.value)


def test_the_line_is_found_among_inline_tables():
    with pytest.raises(BadInput, match="line 3: unknown key 'nevr'"):
        parse_rules('rule = [\n{name = "nevr", when = {desk = "x"}, never = "a"},\n{name = "b", nevr = "a"},\n]')


def test_a_chain_may_be_as_long_as_a_story_has_room_for():
    def chain(length):
        return rules(**{f"r{at}": {"code": f"c/{at}", "implies": f"c/{at + 1}"} for at in range(length)})

    check_rules(chain(999), Vocabulary())
    with pytest.raises(BadInput, match="line 4: 'c/0' brings more than the 1,000 codes"):
        check_rules(chain(1000), Vocabulary())


def test_exceptions_cycles_and_new_codes_are_no_mistakes():
    sound = rules(
        usual={"always": "topic/a"},
        exception={"when_desk": "sport", "never": "topic/a"},
        there={"code": "place/peru", "implies": "topic/b", "excludes": "place/ghana"},
        back={"code": "topic/b", "implies": "place/peru"},
        mutual={"code": "place/ghana", "excludes": "place/peru"},
        new={"when_has": "place", "always": "flag/new"},
    )
    check_rules(parse_rules('new_codes = "flag/new"\n' + sound.text), VOCABULARY, IN_USE)
    with pytest.raises(BadInput, match="new_codes"):
        check_rules(sound, VOCABULARY, IN_USE)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace(" ", "\xa0").encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved, tmp_path):
    (tmp_path / "rules.toml").write_bytes(saved(EXAMPLES[0]))
    read = read_rules(tmp_path / "rules.toml")
    assert (read.rules, read.text) == (parse_rules(EXAMPLES[0]).rules, EXAMPLES[0])


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("\n# café".encode("cp1252") + b"\n", "line 2: the text is not UTF-8"),
        (b"# padding\n" * 500_000, "at most"),
        (b"rule = " + b"[" * 5000, "nested too deeply"),
    ],
    ids=["encoding", "size", "nesting"],
)
def test_a_file_that_cannot_be_read_says_why(content, said, tmp_path):
    (tmp_path / "rules.toml").write_bytes(content)
    with pytest.raises(BadInput, match=said):
        read_rules(tmp_path / "rules.toml")


def test_a_rule_describes_itself():
    (rule,) = rules(one={"when_desk": ["a", "b"], "when_words": "oil", "unless_language": "fr", "never": "x/y"}).rules
    assert (
        rule.described() == "Never give x/y, when the desk is a or b and the story has oil, unless the language is fr."
    )
