import pytest
from hypothesis import given
from hypothesis import strategies as st

from wirecoder.domain.rules.phrases import MOST_WORDS, Phrases
from wirecoder.domain.rules.words import words_in


def found(phrases, text, match_case=False):
    index = Phrases(match_case=match_case)
    for phrase in phrases:
        index.add(phrase, phrase)
    return set(index.found_in(text))


@pytest.mark.parametrize(
    ("phrase", "has_it", "lacks_it"),
    [
        ("oil", "OIL, they said", "turmoil and oils"),
        ("palm oil", "Palm-oil\nprices; palm\u00a0oil", "a palm. Oil fell"),
        ("chocolat*", "Chocolatiers", "chocola"),
        ("Trump", "Trump’s plan", "trumpet"),
        ("Côte d'Ivoire", "CO\u0302TE D’IVOIRE", "cote d'ivoire"),
        ("C++", "in C++, mostly", "vitamin C"),
        ("U.S.", "the U.S. said", "tell us"),
        ("U.S.", "U.S.-China talks", "the U.S.S.R. said"),
        ("U.S.S.R.", "the USSR’s", "U.S."),
        ("AT&T", "AT & T", "at T"),
        ("Acme", "Acme™ soap", "Acmes"),
        ("Straße", "STRASSE", "Straßen"),
        ("Bundestag", "Bundes\u00adtag", "Bundestags"),
        ("istanbul", "İSTANBUL'da", "istanbullu"),
        ("Ελλάδα", "ΕΛΛΑΔΑ", "Ελλάδας"),
        ("центральн* банк*", "Центрального банка", "центральный парк, банк"),
        ("भारत", "भारत में", "भारतीय"),
        ("कम", "बहुत कम है", "कमी"),
        ("محمد", "قال مُحَمَّد", "محمدي"),
        ("ישראל", "יִשְׂרָאֵל", "ישראלי"),
        ("東京", "今日の東京は晴れ", "東の京"),
        ("iPhone", "新型ｉＰｈｏｎｅ発売", "新型iPhones"),
        ("서울", "서울에서", "서쪽 울산"),
        ("น้ำมัน", "ราคาน้ำมันดิบ", "น้ำตาล"),
    ],
)
def test_a_phrase_matches_whole_words_in_any_script(phrase, has_it, lacks_it):
    assert (found([phrase], has_it), found([phrase], lacks_it)) == ({phrase}, set())


def test_case_counts_only_when_asked():
    assert found(["WHO", "Ёж"], "who, ёж", match_case=True) == set()
    assert found(["WHO", "Ёж"], "the WHO, Еж", match_case=True) == {"WHO", "Ёж"}


@given(st.text(st.characters(max_codepoint=127)))
def test_the_quick_way_with_ascii_gives_the_same_words(text):
    assert [*words_in(text), "é"] == words_in(f"{text} é")


WORDS = st.sampled_from(["oil", "oils", "oiled", "palm"])


@given(st.lists(st.lists(WORDS | st.just("oil*"), min_size=1, max_size=3)), st.lists(WORDS | st.just("other")))
def test_overlapping_phrases_are_found_as_a_plain_search_finds_them(phrases, text):
    def is_at(phrase, start):
        pairs = zip(phrase, text[start:], strict=False)
        return all(word == wanted or (wanted == "oil*" and word.startswith("oil")) for wanted, word in pairs)

    expected = [each for each in phrases if any(is_at(each, at) for at in range(len(text) - len(each) + 1))]
    assert found(map(" ".join, phrases), " ".join(text)) == set(map(" ".join, expected))


@pytest.mark.parametrize("marks", ["\u0301\u0316", "\uff9e\u0316", "\u0f73"])
def test_an_absurd_run_of_marks_is_cut_short(marks):
    first, second = words_in(f"a{marks * 1000} oil")
    assert len(first) < 100 and second == "oil"


def test_a_ligature_of_several_words_is_not_spelt_out():
    assert words_in("محمد" + "\ufdfa\ufdfb" * 1000 + "قال") == ["محمد", "قال"]


def test_a_text_that_keeps_nearly_matching_costs_few_steps():
    class Counting(dict):
        steps = 0

        def get(self, key):
            self.steps += 1
            return super().get(key)

    index = Phrases(match_case=False)
    index.add("aaa* " * (MOST_WORDS - 1) + "end", "found")
    index._children = children = Counting(index._children)
    assert index.found_in(" ".join(f"aaa{number}" for number in range(20_000)) + " end") == ["found"]
    assert children.steps < 2 * MOST_WORDS**2
