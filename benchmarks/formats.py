"""Reading each feed format, for a story of ordinary length and for one ten times longer."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from html import escape
from itertools import islice

import msgspec

from benchmarks.bench import Bench
from benchmarks.generate import SENTENCE_END
from benchmarks.newsroom import as_fields
from benchmarks.table import Table, figure, ratio
from benchmarks.timing import on_cores, race
from wirecoder import Story, WirecoderError
from wirecoder.formats.wire import read_stories

STORIES, WORDS = 300, (300, 3000)


def paragraphs(story: Story) -> str:
    return "".join(f"<p>{escape(sentence)}</p>" for sentence in SENTENCE_END.split(story.body))


def ninjs(story: Story) -> bytes:
    bodies = [{"contentType": "text/html", "value": paragraphs(story)}]
    return msgspec.json.encode({"uri": story.id, "headlines": [{"value": story.headline}], "bodies": bodies})


def newsml_g2(story: Story) -> bytes:
    return f"""<newsItem xmlns="http://iptc.org/std/nar/2006-10-01/" guid="{story.id}">
      <itemMeta><itemClass qcode="ninat:text"/></itemMeta>
      <contentMeta><headline>{escape(story.headline)}</headline></contentMeta>
      <contentSet><inlineXML contenttype="application/xhtml+xml">
        <html xmlns="http://www.w3.org/1999/xhtml"><body>{paragraphs(story)}</body></html>
      </inlineXML></contentSet></newsItem>""".encode()


def nitf(story: Story) -> bytes:
    return f"""<nitf><head><docdata><doc-id id-string="{story.id}"/></docdata></head>
      <body><body.head><hedline><hl1>{escape(story.headline)}</hl1></hedline></body.head>
      <body.content>{paragraphs(story)}</body.content></body></nitf>""".encode()


def newsml_1(story: Story) -> bytes:
    return f"""<NewsML><NewsItem><Identification><NewsIdentifier>
      <ProviderId>example.org</ProviderId><DateId>20200101</DateId><NewsItemId>{story.id}</NewsItemId>
      <RevisionId>1</RevisionId></NewsIdentifier></Identification>
      <NewsComponent><NewsLines><HeadLine>{escape(story.headline)}</HeadLine></NewsLines>
      <ContentItem><MediaType FormalName="Text"/><DataContent>{paragraphs(story)}</DataContent></ContentItem>
      </NewsComponent></NewsItem></NewsML>""".encode()


FORMATS: dict[str, Callable[[Story], bytes]] = {
    "MessagePack": lambda story: msgspec.msgpack.encode(as_fields(story, story.id)),
    "JSON": lambda story: msgspec.json.encode(as_fields(story, story.id)),
    "ninjs 3 with HTML": ninjs,
    "NewsML-G2": newsml_g2,
    "NITF": nitf,
    "NewsML 1": newsml_1,
}


def run(bench: Bench) -> Iterator[Table]:
    count = bench.scaled(STORIES)
    stories = {str(words): list(islice(bench.generator.stories("formats", words), count)) for words in WORDS}
    rows = []
    for name, write in FORMATS.items():
        for story, *_ in stories.values():
            if [read.body.split() for read in read_stories(write(story))] != [story.body.split()]:
                raise WirecoderError(f"a story written as {name} was not read back whole")
        with on_cores(1):
            entrants = {words: partial(read_all, list(map(write, some))) for words, some in stories.items()}
            short, long = race(entrants).values()
        rows.append([name, figure(1e6 * short / count), figure(1e6 * long / count), ratio(long, short)])
    yield Table(
        "Message to story, one core", ["format", *(f"µs for {words:,} words" for words in WORDS), "growth"], rows
    )


def read_all(messages: Sequence[bytes]) -> None:
    for message in messages:
        read_stories(message)
