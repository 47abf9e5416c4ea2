"""Ghost: the JSON file that its admin exports, and posts from its API."""

import json
import re
from collections.abc import Iterator
from io import BufferedReader
from typing import Any

from wirecoder.domain.newscodes import concept_code
from wirecoder.domain.validation.times import time_or_none
from wirecoder.domain.validation.values import Fields, scalar
from wirecoder.formats import cms
from wirecoder.formats.files import Position, lines_of
from wirecoder.formats.interface import Codec, ReadOptions, Syntax
from wirecoder.formats.scratch import ScratchMap, replayed
from wirecoder.formats.syntax.bounds import check_depth, parser_errors
from wirecoder.formats.syntax.html import text_of_string
from wirecoder.formats.syntax.json_stream import json_values

_WRAPPED = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"db"\s*:\s*\[\s*\{\s*"(?:meta|data)"')
_BARE = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*(?:"meta"\s*:\s*\{[^{}]*\}\s*,\s*)?"data"\s*:\s*\{\s*"\w+"\s*:\s*\[')
_ONLY_GHOSTS = re.compile(rb'"(?:exported_on|posts_tags|mobiledoc|lexical)"|"meta"\s*:\s*\{\s*"version"[^{}]*\}\s*,')
_TABLES = [(*wrapper, "data", table) for wrapper in ((), ("db",)) for table in ("posts", "tags", "posts_tags")]
_POST_KEYS = ("lexical", "mobiledoc", "custom_excerpt")
_NATIVE_TEXT = ("headline", "body", "text", "content")
_INLINE_NODES = ("text", "extended-text", "link")


class _Post(dict[str, Any]):
    """A post of an export, with its `tags` put in as the API gives them."""


def _is_export(start: bytes, name: str) -> bool:
    return bool(_WRAPPED.match(start) or (_BARE.match(start) and _ONLY_GHOSTS.search(start)))


def _posts(stream: BufferedReader, position: Position) -> Iterator[_Post]:
    """The export is a dump of tables in any order, so posts wait on disk for their tags."""
    with ScratchMap() as tags, ScratchMap() as tags_of_post:

        def posts() -> Iterator[dict[str, Any]]:
            for (*_, table), row in json_values(lines_of(stream, position), position, _TABLES):
                if not isinstance(row, dict):
                    continue
                if table == "posts":
                    yield row
                elif table == "tags":
                    tags[scalar(row.get("id"))] = {key: row.get(key) for key in ("name", "visibility")}
                else:
                    post_id = scalar(row.get("post_id"))
                    tags_of_post[post_id] = [*(tags_of_post.get(post_id) or ()), scalar(row.get("tag_id"))]

        for post in replayed(posts(), position):
            tag_ids = tags_of_post.get(scalar(post.get("id")))
            yield _Post(post, tags=list(map(tags.get, tag_ids))) if tag_ids else _Post(post)


def _is_post(document: object) -> bool:
    return type(document) is _Post or (
        type(document) is dict
        and document.keys().isdisjoint(_NATIVE_TEXT)
        and not document.keys().isdisjoint(_POST_KEYS)
    )


def _read(post: dict[str, Any], options: ReadOptions) -> Iterator[Fields]:
    if cms.is_story("page" if post.get("page") else scalar(post.get("type")), options.mapping, options.report):
        yield {
            "id": post.get("id") or post.get("uuid") or post.get("slug"),
            "headline": post.get("title"),
            "body": _body(post),
            "published": time_or_none(post.get("published_at")),
            "language": scalar(post.get("locale")) or scalar(post.get("language")),
            "slug": post.get("slug"),
            "byline": post.get("authors"),
            "status": cms.status_of(post.get("status"), options.mapping),
            "codes": post["codes"] if "codes" in post else _codes(post.get("tags")),
        } | cms.embargo_of(post)


def _codes(tags: object) -> list[str]:
    """An internal tag, whose name starts with #, steers the theme and says nothing of the story."""
    found = [tag if isinstance(tag, dict) else {"name": tag} for tag in cms.entries(tags)]
    names = [scalar(tag.get("name")) for tag in found if tag.get("visibility") != "internal"]
    return [concept_code("subject", name=name) for name in names if not name.startswith("#")]


def _body(post: dict[str, Any]) -> str:
    """A file that was made for import into Ghost may have only the editor's own form of the text."""
    if text := text_of_string(scalar(post.get("html")), is_markup=True):
        return text
    if text := scalar(post.get("plaintext")) or scalar(post.get("markdown")):
        return text
    with parser_errors("JSON in the post's text"):
        lexical, mobiledoc = (check_depth(json.loads(scalar(post.get(key)) or "{}")) for key in _POST_KEYS[:2])
    return ("".join(_lexical_text(lexical)) or "".join(_mobiledoc_text(mobiledoc))).strip()


def _lexical_text(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        yield node["text"] if isinstance(node.get("text"), str) else _card_text(node)
        for child in [node.get("root"), *cms.entries(node.get("children"))]:
            yield from _lexical_text(child)
        yield "" if node.get("type") in _INLINE_NODES or not node else "\n"


def _mobiledoc_text(node: Any) -> Iterator[str]:
    """A run of text is a list of four: 0, the markups that it opens, how many it closes, and the text."""
    if isinstance(node, dict):
        yield _card_text(node)
        yield from _mobiledoc_text([node.get("sections"), node.get("cards")] if "sections" in node else [])
    elif len(entries := cms.entries(node)) == 4 and entries[0] == 0 and isinstance(entries[3], str):
        yield entries[3]
    elif entries:
        for entry in entries:
            yield from _mobiledoc_text(entry)
        yield "\n"


def _card_text(card: dict[str, Any]) -> str:
    return scalar(card.get("markdown")) or text_of_string(scalar(card.get("html")), is_markup=True)


GHOST = Codec(
    name="Ghost",
    syntax=Syntax(description="a Ghost export", recognises=_is_export, read_file=_posts),
    recognises=_is_post,
    read=_read,
    sources={
        "id": ("id",),
        "headline": ("title",),
        "body": ("html",),
        "published": ("published_at",),
        "status": ("status",),
        "codes": ("tags",),
    },
)
