import json

import pytest

from tests.needs import shared_data
from wirecoder.domain.vocabulary import Concept, Vocabulary
from wirecoder.formats.vocabulary.readers import read_vocabulary
from wirecoder.support.errors import BadInput

TABLE = """House codes

Code;Label;Synonyms;Parent;Retired;Replaced by;Blocked;Aliases
topic/food;Food;;;;;;
topic/crops;Crops;;topic/food;;;;
topic/cocoa;Cocoa;cacao|chocolate;topic/crops;;;;COC
topic/beans;Beans;;;2020-01-01;topic/cocoa;;
topic/telex;Telex;;;yes;;;
topic/gossip;Gossip;;;;;x;
"""
TOPICS = "http://cv.iptc.org/newscodes/mediatopic/"
TURTLE = f"""@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix dct: <http://purl.org/dc/terms/> .
<{TOPICS}01000000> a skos:Concept; skos:prefLabel "arts"@en-GB, "konst"@sv; skos:narrower <{TOPICS}20000002> .
<{TOPICS}20000002> a skos:Concept; skos:prefLabel "film"@en-GB;
  skos:exactMatch <http://cv.iptc.org/newscodes/subjectcode/01005000> .
<{TOPICS}20000003> a skos:Concept; dct:isReplacedBy <{TOPICS}20000002> ."""
RDF = f"""<!DOCTYPE RDF [<!ENTITY t "{TOPICS}">]>
<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://www.w3.org/2004/02/skos/core#"
  xmlns:owl="http://www.w3.org/2002/07/owl#"><Concept r:about="&t;01000000">
  <prefLabel xml:lang="en-GB">arts</prefLabel><prefLabel xml:lang="sv">konst</prefLabel></Concept>
<Concept r:about="&t;20000002"><prefLabel xml:lang="en-GB">film</prefLabel><broader r:resource="&t;01000000"/>
  <exactMatch r:resource="http://cv.iptc.org/newscodes/subjectcode/01005000"/></Concept>
<Concept r:about="&t;20000003"><owl:deprecated>true</owl:deprecated><note>Use medtop:20000002.</note></Concept>
</r:RDF>"""
IPTC = json.dumps({"conceptSet": [
    {"uri": TOPICS + "01000000", "prefLabel": {"en-GB": "arts", "se": "konst"}},
    {"uri": TOPICS + "20000002", "prefLabel": {"en-GB": "film"}, "broader": ["medtop:01000000"],
     "exactMatch": ["http://cv.iptc.org/newscodes/subjectcode/01005000"]},
    {"uri": TOPICS + "20000003", "retired": "2021-01-01", "changeNote": {"en": "Use medtop:20000002 film instead."}},
]})  # fmt: skip


@pytest.fixture
def load(tmp_path):
    def read(*contents, language="en"):
        for number, content in enumerate(contents):
            (tmp_path / str(number)).write_bytes(content.encode())
        return read_vocabulary([tmp_path / str(number) for number in range(len(contents))], language)

    return read


@pytest.mark.parametrize("content", [TURTLE, RDF, IPTC], ids=["turtle", "rdf", "json"])
def test_media_topics_are_the_same_in_every_format(load, content):
    assert load(content, language="sv").concepts == (
        Concept("medtop:20000003", retired=True, replaced_by="medtop:20000002"),
        Concept("medtop:01000000", ("konst",)),
        Concept("medtop:20000002", ("film",), ("medtop:01000000",), aliases=("subj:01005000",)),
    )
    assert load(content).label(TOPICS + "01000000") == "arts"


def test_a_later_file_adds_to_an_earlier(load):
    assert list(load(IPTC, "code,blocked\nsubj:01005000,yes\n").labels()) == ["medtop:01000000"]


def test_stored_codes_are_brought_up_to_date(load):
    vocabulary = load(TABLE)
    stored = ["topic/beans", "COC", "topic/telex", "topic/gossip", "topic/new", "place/uk"]
    assert vocabulary.current(stored) == ["topic/cocoa", "topic/new", "place/uk"]
    assert vocabulary.labels()["topic/cocoa"] == ("Cocoa", "cacao", "chocolate")
    assert (vocabulary.resolve("COC"), vocabulary.resolve("other")) == ("topic/cocoa", "other")


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        *((typo, "nearest known is 'topic/cocoa'") for typo in ("topic/cocao", "topics/cocoa", "Cocoa")),
        ("topic/beans", "is retired; use 'topic/cocoa'"),
        ("topic/gossip", "is blocked"),
    ],
)
def test_refused_codes(load, code, advice):
    with pytest.raises(BadInput, match=advice) as refusal:
        load(TABLE).check(["COC", "place/anywhere", "free", code])
    assert refusal.value.reason == "unknown_code"


def test_no_vocabulary_and_a_mere_block_list_accept_other_codes():
    for vocabulary in (Vocabulary(()), Vocabulary([Concept("topic/gossip", blocked=True)])):
        vocabulary.check(["topic/any", "any"])
        assert vocabulary.current(["topic/any"]) == ["topic/any"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("code,parent\na,b\n", "line 2: the parent of 'a', 'b', is not in"),
        ("code,parent\na,b\nb,a\n", "its own ancestor"),
        ("code,replaced_by\na,a\n", "its own replacement"),
        ("code,blocked\na,perhaps\n", "line 2: blocked must be yes or no"),
        ("code\n", "holds no codes"),
        ("{}", "not IPTC's"),
        ("@prefix broken", "not valid Turtle"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "absent.txt">]><a>&e;</a>', "not valid RDF/XML"),
    ],
)
def test_faulty_files(load, content, cause):
    with pytest.raises(BadInput, match=cause):
        load(content)


def test_from_the_media_topics_of_2019_to_those_of_2025():
    folder = shared_data("vocabulary")
    old, new = (read_vocabulary([folder / f"mediatopic-{year}.json"]) for year in ("2019", "2025-10"))
    assert (len(new), len(new.labels())) == (1392, 1084)
    assert set(new.current(old.labels())) <= new.labels().keys()
    assert new.current(["medtop:20000211", "subj:15054000"]) == ["medtop:20000210", "medtop:20001065"]
