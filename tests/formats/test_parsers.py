"""Parsers are kept, messages are read in step, and an outline stands in for many searches. None of it may show."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest

from wirecoder.brokers.interface import Outgoing
from wirecoder.domain import limits
from wirecoder.domain.validation import markup
from wirecoder.formats.items import decode
from wirecoder.formats.syntax.xml import find, find_all, value_at
from wirecoder.formats.syntax.xml_outline import Outline
from wirecoder.formats.wire import read_each, read_stories
from wirecoder.support.errors import BadInput


def test_an_outline_finds_what_a_search_does():
    root = decode(b"""<!DOCTYPE r SYSTEM "unread.dtd"><r xmlns:n="urn:n">&nbsp;
        <a k=" "><b/><n:b k="1"> </n:b></a><b>top</b>
        <n:a k="2">x<a><b k="3">y</b></a><b k="4"> z </b></n:a></r>""").root
    outline = Outline(root)
    for path in ("/".join(names) for length in (3, 1, 2) for names in product("abc", repeat=length)):
        assert (list(outline.find_all(path)), outline.find(path)) == (list(find_all(root, path)), find(root, path))
        assert [outline.value_at(it) for it in (path, f"{path}@k")] == [
            value_at(root, it) for it in (path, f"{path}@k")
        ]
    assert (outline.value_at("a/b"), outline.value_at("a/b@k"), outline.value_at("a@k")) == ("z", "1", "2")


@pytest.mark.parametrize("unfinished", ["<p>a<script>b", "<p>a<!-- b", "<svg><p>a", "<p>a<textarea>", "<p><a href='b"])
def test_html_that_is_left_open_does_not_reach_the_next_story(unfinished):
    markup.text_of_html(unfinished)
    assert markup.text_of_html("<p>One</p><p>two</p>") == "One\ntwo"


def test_html_that_fails_halfway_does_not_reach_the_next_story(monkeypatch):
    def failing(html):
        yield "<p>Under embargo</p><p>"
        raise MemoryError

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(markup, "_chunks", failing)
        markup.text_of_html("<p>")
    assert markup.text_of_html("<p>Public</p>") == "Public"


def test_threads_do_not_mix_their_stories():
    def read(number):
        return markup.text_of_html(f"<p>{number}</p>" * 2000), decode(b"<r>%d</r>" % number).root.text

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(read, range(20))) == [("\n".join([str(n)] * 2000), str(n)) for n in range(20)]


@pytest.mark.parametrize(
    "nested", [lambda depth: b"[" * depth + b"]" * depth, lambda depth: b"<a>" * depth + b"</a>" * depth]
)
def test_the_depth_limit_holds_for_a_message_with_nothing_else(nested):
    decode(nested(limits.NESTING))
    with pytest.raises(BadInput, match="nested"):
        decode(nested(limits.NESTING + 1))


def test_messages_that_are_read_together_fare_as_they_do_alone():
    def alone(message):
        try:
            return read_stories(message.value, key=message.key)
        except BadInput as error:
            return error

    good = [b'{"id": "a%d", "body": "b"}', b'{"uri": "n%d", "body_html": "<p>b"}', b'<newsItem guid="g%d"/>']
    bad_at_each_step = [b"<nitf%d", b"<other%d/>", b'{"id": "v%d", "body": "b", "version": "x"}']
    messages = [Outgoing("t", None, value % number) for number in range(20) for value in good + bad_at_each_step]
    messages.append(Outgoing("t", b'{"id": "deleted"}', None))
    together = read_each(messages, None, None)
    assert list(map(repr, together)) == [repr(alone(message)) for message in messages]
    assert [type(each) for each in together] == ([list] * 3 + [BadInput] * 3) * 20 + [list]
