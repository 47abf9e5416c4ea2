"""Reasons are whole words."""

import random

import numpy as np
import pytest

from wirecoder import CodedStory, Coder, Story
from wirecoder.classifier.text.terms import read_fields
from wirecoder.classifier.text.words import whole_words


def words_in(*fields):
    scanned = read_fields(list(fields), stems=True)
    return set(whole_words(scanned, np.arange(len(scanned.mentions)))) - {""}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("in the U.K. and N.Y., a J", "in the U.K. and N.Y."),
        ("AT&T's wi-fi costs 1,000.50, says O’Neill.", "AT&T wi-fi costs 1,000.50 says O’Neill"),
        ("ニュース（東京）", "ニュース 東京"),
        ("【関連情報】映画を見た。", "関連情報 映画 見た"),
        ("25歳", "25 25歳"),
        ("ｶﾞｽ、𠮷野家", "ｶﾞｽ 𠮷野家"),
        ("서울에서 회의", "서울에서 회의"),
        ("中央银行降息，股市上涨。", "中央银行降息 股市上涨"),
        ("น้ำท่วม ที่นี่", "น้ำท่วม ที่นี่"),
        ("भारत की हिन्दी-भाषी", "भारत की हिन्दी-भाषी"),
        ("مِصْر، США", "مِصْر США"),
        ("漢" * 100 + " " + "x" * 100 + " " + "a-" * 200, ""),
    ],
    ids=lambda text: text[:12],
)
def test_every_term_is_shown_as_a_whole_word_or_not_at_all(text, words):
    assert words_in("", text) == set(words.split())


def test_a_word_stays_inside_its_own_field_whatever_the_text():
    chance, letters = random.Random(0), "aZ1.,-&'’s 漢ネのしー한น้\u0301\u200d（𠮷\U000e0101"
    for _ in range(500):
        fields = ["".join(chance.choices(letters, k=chance.randrange(8))) for _ in range(4)]
        composed = [" ".join(read_fields([field, ""]).text.decode().split()) for field in fields]
        assert all(any(word in field for field in composed) for word in words_in(*fields))


def test_a_coder_gives_them_as_reasons_without_repeats():
    texts = {"place/uk": "U.K. のニュース（ロンドン）", "place/us": "N.Y. の天気予報。"}
    coder = Coder.fit(
        CodedStory(id=f"{code}{n}", body=f"{text} word{n} other{n % 7}", codes=[code])
        for code, text in texts.items()
        for n in range(30)
    )
    (assignment,) = coder.classify([Story(id="new", body="U.K. のニュース（ロンドン） ロンドン")])
    terms = assignment.codes[0].terms
    assert terms and len(set(terms)) == len(terms) and set(terms) <= {"U.K.", "ニュース", "ロンドン"}
