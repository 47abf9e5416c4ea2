"""What content management systems and labelling tools export, and what the report says of it."""

import json
import tracemalloc
from datetime import UTC, datetime

import pytest

from tests.commands import wirecoder
from tests.formats.reading import codes, read
from wirecoder.domain import limits
from wirecoder.formats.archive import read_archive, read_story_files
from wirecoder.formats.wire import read_stories
from wirecoder.support.errors import BadInput

NOON = datetime(2024, 5, 6, 12, tzinfo=UTC)
TEA = '<category domain="category" nicename="tea"><![CDATA[Tea &amp; Coffee]]></category>'


def wxr(*items):
    return f"""\n<?xml version="1.0" encoding="UTF-8"?>
    <rss xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:wp="http://wordpress.org/export/1.1/"
      xmlns:excerpt="http://wordpress.org/export/1.1/excerpt/"><channel><language>en-GB</language>
    <wp:wxr_version>1.1</wp:wxr_version>{"".join(items)}</channel></rss>"""


def post(number, *, guid=None, status="publish", kind="post", more=TEA, body="<p>Prices <b>rose</b>.</p>"):
    return f"""<item><title>Post {number}</title><guid>g-{guid or number}</guid>
      <excerpt:encoded>Teaser</excerpt:encoded><content:encoded><![CDATA[{body}]]></content:encoded>
      <wp:post_id>{number}</wp:post_id><wp:post_date>2024-05-06 14:00:00</wp:post_date>
      <wp:post_date_gmt>2024-05-06 12:00:00</wp:post_date_gmt><wp:status>{status}</wp:status>
      <wp:post_type>{kind}</wp:post_type>{more}</item>"""


def test_a_wxr_post(tmp_path):
    more = TEA + '<category domain="post_tag">Rain</category><category domain="post_format">Aside</category>'
    (story,), _ = read(tmp_path, wxr(post(1, more=more, body="<p>Prices\x0b <b>rose</b>.</p>")))
    assert (story.id, story.headline, story.body, story.language) == ("g-1", "Post 1", "Prices rose.", "en-GB")
    assert (story.published, story.codes) == (NOON, ["category/Tea & Coffee", "post_tag/Rain"])


def test_only_published_posts_are_usable(tmp_path):
    posts = [post(n, status=it) for n, it in enumerate(["publish", "draft", "private", "future", "trash", "pitch"], 1)]
    stories, report = read(tmp_path, wxr(*posts, post(9, more="<wp:post_password>tea</wp:post_password>")))
    assert [story.status for story in stories] == ["usable", *["withheld"] * 6]
    assert "Held back 1 with the status 'password-protected'" in report
    assert "status 'pitch'; if that means published, give --field usable='pitch'" in report


def test_post_types(tmp_path):
    export = wxr(post(1, more=""), post(2, kind="review"), post(3, kind="form", more=""), post(4, kind="page"))
    stories, report = read(tmp_path, export)
    assert [story.id for story in stories] == ["g-1", "g-2"]
    assert "Skipped 1 of the type 'form' with no category or tag" in report and "1 of the type 'page'" in report
    assert [story.id for story in read(tmp_path, export, "post_types=page,form")[0]] == ["g-3", "g-4"]
    with pytest.raises(BadInput, match=r"holds no stories\. Skipped 1 of the type 'attachment'"):
        read(tmp_path, wxr(post(1, kind="attachment")))


def test_posts_that_share_a_guid_stay_apart_across_files(tmp_path):
    (tmp_path / "1.xml").write_text(wxr(post(1), post(2, guid=1)))
    (tmp_path / "2.xml").write_text(wxr(post(3, guid=1), post(1)))
    assert [story.id for story in read_archive([tmp_path])] == ["g-1", "g-1#post-2", "g-1#post-3", "g-1"]


def test_a_wxr_file_and_a_posts_comments_may_be_larger_than_a_message(tmp_path):
    comments = f"<wp:comment><wp:comment_content>{'a' * 50_000}</wp:comment_content></wp:comment>" * 100
    export = wxr(post(1, more=comments + TEA), *(post(n, body="a " * 25_000) for n in range(2, 101)))
    assert codes(tmp_path, export) == [["category/Tea & Coffee"]] * 100


@pytest.mark.parametrize(
    ("message", "export"),
    [
        ("the item is larger", wxr(post(1, body="a" * 2 * limits.MESSAGE_BYTES))),
        ("not valid XML", wxr(post(1), post(2))[:-60]),
        ("declares entities", wxr(post(1)).replace("<rss", '<!DOCTYPE rss [<!ENTITY a "b">]><rss')),
        ("nested more than", wxr(post(1, more="<a>" * 99 + "</a>" * 99))),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_wxr_file(tmp_path, message, export):
    with pytest.raises(BadInput, match=message):
        read(tmp_path, export)


REST = {
    "id": 7, "guid": {"rendered": "g-7"}, "date": "2024-05-06T14:00:00", "date_gmt": "2024-05-06T12:00:00",
    "status": "publish", "type": "post", "title": {"rendered": "Tea&#8217;s up"},
    "content": {"rendered": "<p>Prices rose.</p>", "protected": False}, "categories": [3], "tags": [8],
}  # fmt: skip


def test_wordpress_rest(tmp_path):
    terms = [[{"id": 3, "name": "Tea &amp; Coffee", "taxonomy": "category"}], []]
    locked = REST | {"id": 9, "content": {"rendered": "", "protected": True}}
    (plain, embedded, held), report = read(tmp_path, [REST, REST | {"id": 8, "_embedded": {"wp:term": terms}}, locked])
    assert (plain.id, plain.headline, plain.body, plain.published) == ("7", "Tea’s up", "Prices rose.", NOON)
    assert (plain.codes, embedded.codes) == (["category/3", "post_tag/8"], ["category/Tea & Coffee", "post_tag/8"])
    assert (plain.status, held.status) == ("usable", "withheld") and "?_embed" in report
    assert (
        read_stories(json.dumps(REST | {"type": "review", "categories": [], "tags": []}).encode())[0].body
        == "Prices rose."
    )


def test_wordpress_as_a_table(tmp_path):
    rows = """ID,post_title,post_content,post_date,post_date_gmt,post_status,post_password,post_type,Categories
1,Up,Prices rose.,2024-05-06 14:00:00,2024-05-06 12:00:00,publish,,post,Tea|Oil
2,Up,Soon,2024-05-06 12:00:00,0000-00-00 00:00:00,draft,,post,Tea
3,Up,Secret,,,publish,tea,post,Tea
4,Up,Older,,,inherit,,revision,
"""
    stories, _ = read(tmp_path, rows)
    assert [(it.status, it.published) for it in stories] == [("usable", NOON), ("withheld", NOON), ("withheld", None)]
    assert (stories[0].body, stories[0].codes) == ("Prices rose.", ["Tea", "Oil"])


LEXICAL = {
    "root": {"children": [{"children": [{"type": "text", "text": "Prices "}, {"type": "text", "text": "rose."}]}]}
}
MOBILEDOC = {"cards": [], "sections": [[1, "p", [[0, [], 0, "Prices "], [0, [0], 1, "rose."]]]]}
GHOST = {
    "posts_tags": [{"post_id": "a", "tag_id": 1}, {"post_id": "a", "tag_id": 2}, {"post_id": "b", "tag_id": 1}],
    "users": [{"id": "u", "posts": [{"id": "no"}]}],
    "posts": [
        {"id": "a", "title": "Up", "html": "<p>Prices rose.</p>", "status": "published", "published_at": 1714996800000},
        {"id": "b", "title": "Up", "html": None, "lexical": json.dumps(LEXICAL), "status": "scheduled"},
        {"id": "c", "title": "Up", "mobiledoc": json.dumps(MOBILEDOC), "status": "published"},
        {"id": "d", "title": "About", "type": "page", "status": "published"},
    ],
    "tags": [{"id": 1, "name": "Tea"}, {"id": 2, "name": "#wide", "visibility": "internal"}],
}


@pytest.mark.parametrize("export", [{"db": [{"meta": {}, "data": GHOST}]}, {"meta": {"exported_on": 1}, "data": GHOST}])
def test_a_ghost_export(tmp_path, export):
    stories, report = read(tmp_path, export)
    assert [(story.id, story.status, story.codes) for story in stories] == [
        ("a", "usable", ["subject/Tea"]),
        ("b", "withheld", ["subject/Tea"]),
        ("c", "usable", []),
    ]
    assert {story.body for story in stories} == {"Prices rose."} and stories[0].published == NOON
    assert "Skipped 1 of the type 'page'" in report


def test_ghosts_api(tmp_path):
    page = {"posts": [{"id": "a", "html": "<p>Up</p>", "custom_excerpt": None, "tags": GHOST["tags"]}], "meta": {}}
    assert codes(tmp_path, page) == [["subject/Tea"]]


def test_a_blogs_posts(tmp_path):
    first = {"guid": "a", "title": "Up", "body_html": "<p>Prices rose.</p>", "date": "6 May 2024 12:00", "tags": ["x"]}
    others = [{"draft": True}, {"published": False}, {"visibility": "private"}, {"embargo_date": "TBA"}, {"date": "?"}]
    stories, report = read(tmp_path, [first, *(first | other for other in others)])
    assert (stories[0].id, stories[0].published, stories[0].codes) == ("a", NOON, ["x"])
    assert "Prices rose." in stories[0].body
    assert [story.status for story in stories] == ["usable", *["withheld"] * 4, "usable"]
    assert "no known end: cannot read 'TBA'" in report and "dates in archive were left out" in report


def test_settings_for_statuses_and_dates(tmp_path):
    rows = "id,body,date,status,codes\n1,Up,05/06/2024 12:00,Final,a\n2,Up,,Draft,a\n"
    stories, _ = read(tmp_path, rows, "usable=final,ready", "dates=month-first")
    assert [(story.status, story.published) for story in stories] == [("usable", NOON), ("withheld", None)]


def choice(*names, **more):
    return {"result": [{"value": {"choices": list(names)}}, {"value": {"text": ["A remark"]}}]} | more


A, B = "http://x.example/a", "http://x.example/b"
LABELLED = {
    "fastText": f"__label__{A} Tea is up, again __label__{B}\r\n\r\n__label__{B}\tOil fell\n",
    "Annif": f"Tea is up, again\t<{A}> <{B}>\nOil fell\t{B}\n",
    "Annif CSV": f'document_id,text,subject_uris\n1,"Tea is up, again",<{A}> <{B}>\n2,Oil fell,<{B}>\n',
    "Annif JSON": [
        {"text": "Tea is up, again", "subjects": [{"uri": A, "label": "a"}, {"uri": B}]},
        {"text": "Oil fell", "subjects": [{"uri": B}]},
    ],
    "a row for each label": f"label\ttext\n{A}\tTea is up, again\n{B}\tTea is up, again\n{B}\tOil fell\n",
    "doccano": [{"id": 1, "data": "Tea is up, again", "label": [A, B]}, {"id": 2, "data": "Oil fell", "label": [B]}],
    "Label Studio": [
        {"id": 1, "data": {"text": "Tea is up, again"}, "annotations": [choice(A), choice(B)]},
        {"id": 2, "data": {"text": "Oil fell"}, "annotations": [choice(A), choice(B, ground_truth=True)]},
        {"id": 3, "data": {"text": "No"}, "annotations": [choice(A, was_cancelled=True)], "predictions": [choice(A)]},
    ],
    "Label Studio, minimal": [
        {"id": 1, "text": "Tea is up, again", "beat": {"choices": [A, B]}, "annotator": 1, "annotation_id": 4},
        {"id": 2, "text": "Oil fell", "beat": B, "annotator": 1, "annotation_id": 5},
    ],
    "Prodigy": [
        {"text": "Tea is up, again", "accept": [A, B], "answer": "accept"},
        {"text": "No", "accept": [A], "answer": "reject"},
        {"text": "Oil fell", "accept": [B], "answer": "accept"},
    ],
}


@pytest.mark.parametrize("tool", LABELLED)
def test_labelling_tools(tmp_path, tool):
    stories, _ = read(tmp_path, LABELLED[tool])
    assert [(story.body, story.codes) for story in stories] == [("Tea is up, again", [A, B]), ("Oil fell", [B])]


def test_label_studios_table_has_a_row_for_each_annotation(tmp_path):
    rows = 'annotation_id,annotator,id,beat,text\n1,1,5,"Law, order",Up\n2,2,5,Tea,Up\n,,6,,Down\n'
    (story,), report = read(tmp_path, rows)
    assert story.codes == ["Law, order", "Tea"] and "Skipped 1 that nobody has annotated" in report


def test_a_row_with_neither_id_nor_text_is_skipped(tmp_path):
    stories, report = read(tmp_path, "text,label\nUp,a\n,b\n")
    assert len(stories) == 1 and "Skipped 1 with neither an id nor a text (archive, line 3)" in report


def test_an_annif_corpus_that_is_cut_off(tmp_path):
    with pytest.raises(BadInput, match=r"line 2: .*cut off"):
        read(tmp_path, f"Up\t<{A}>\nDown\t<{B[:-3]}")


def test_a_derived_id_depends_on_the_words_alone(tmp_path, caplog):
    (tea, oil), report = read(tmp_path, "text,label\nCafé is up,a\nOil fell,a\n")
    again, _ = read(tmp_path, [{"text": "Oil  fell ", "label": "b"}, {"text": "Cafe\u0301 is up", "label": "c"}])
    assert [story.id for story in again] == [oil.id, tea.id] and oil.id != tea.id
    assert "--field id=NAME" in report
    assert [story.id for story in read_story_files([tmp_path / "archive"])] == [oil.id, tea.id]
    assert "--field id=NAME" in caplog.text
    assert read(tmp_path, "id,text,label\n1,Oil fell,a\n", "id=")[0][0].id == oil.id


@pytest.mark.parametrize(
    "write",
    [
        lambda rows: "id,text,label\n" + "".join(f"{n},Story {n},a;b\n" for n in rows),
        lambda rows: json.dumps([{"id": n, "text": f"Story {n}", "label": "a"} for n in rows], indent=1),
        lambda rows: json.dumps({"db": [{"data": {"posts": [{"id": n + 1, "title": "Up"} for n in rows]}}]}, indent=1),
    ],
    ids=["csv", "json", "ghost"],
)
def test_memory_does_not_grow_with_the_archive(tmp_path, write):
    def peak(count):
        (tmp_path / "archive").write_text(write(range(count)))
        tracemalloc.start()
        try:
            assert sum(1 for _ in read_archive([tmp_path / "archive"])) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # The lesser of two, as another thread or a table of the interpreter's may happen to grow during one.
    assert peak(300) + 50_000 > min(peak(3000), peak(3000))


def test_a_dry_run_explains_and_stores_nothing(tmp_path):
    rows = ["1,Up,Jo,publish,a|b,5", "2,On,Jo,draft,a,6", "3,Of,Jo,publish,,7", "1,Up!,Jo,publish,a,8"]
    (tmp_path / "a.csv").write_text("\n".join(["ID,Title,Author,Status,Tags,Views", *rows, ""]))
    done = wirecoder("import", "--dry-run", tmp_path / "a.csv", "--data", tmp_path / "data")
    assert done.stdout.replace(f"{tmp_path}/", "").splitlines() == [
        "Read 4 stories with 2 codes from 1 file.",
        "As csv:",
        "  id             ID",
        "  headline       Title",
        "  status         Status",
        "  byline         Author",
        "  codes          Tags",
        "  not used       Views",
        "Commonest codes: a (3); b (1).",
        "Without codes: 1.",
        "Held back 1 with the status 'draft' (a.csv, line 3).",
        "Repeated later in the archive, where the last row counts: 1.",
        "Nothing was stored.",
    ]
    assert not (tmp_path / "data").exists()
