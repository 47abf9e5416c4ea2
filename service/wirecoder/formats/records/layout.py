"""Which of a table's headings, or of an object's keys, holds which field."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from wirecoder.domain.messages import ORIGIN_FIELDS, CodedStory
from wirecoder.domain.validation.publication import STATUS_NAMES, names_embargo
from wirecoder.domain.validation.records import TEXT_NAMES
from wirecoder.domain.validation.values import field_name
from wirecoder.formats.mapping import FieldMapping

# Each is a `field_name`, best first.
NAMES = {
    "id": ("id", "storyid", "guid", "postid", "articleid", "documentid", "docid", "newsid", "uuid", "nid"),
    "version": ("version",),
    "headline": (
        "headline", *TEXT_NAMES["headline"], "posttitle", "articletitle",
        "titel", "überschrift", "titre", "título", "titulo", "titolo",
    ),
    "body": (
        "body", *TEXT_NAMES["body"], "postcontent", "html", "bodyhtml", "contenthtml", "plaintext", "bodytext",
        "contenttext", "fulltext", "articlebody", "articletext", "storytext", "markdown", "bodymarkdown", "bodyvalue",
        "inhalt", "texte", "contenu", "texto", "contenido", "testo", "tekst",
    ),
    "published": (
        "published", "dategmt", "postdategmt", "publishedat", "datepublished", "publisheddate", "publishdate",
        "publicationdate", "pubdate", "date", "postdate",
    ),
    "language": ("language", "lang"),
    "replaces": ("replaces",),
    "desk": ("desk", "newsdesk"),
    "source": ("source", "provider", "agency"),
    "slug": ("slug", "slugline", "catchline"),
    "byline": ("byline", "author", "authors"),
    "dateline": ("dateline",),
    "agency_codes": ("agencycodes",),
    "draft": ("draft", "isdraft"),
    "public": ("published", "ispublished"),
    "private": ("private", "isprivate", "hidden", "ishidden", "deleted", "isdeleted"),
    "state": (
        "visibility", "state", "publicationstatus", "publishstatus", "publicationstate", "articlestatus", "storystatus",
        "workflowstatus", "workflowstate", "moderationstate", "statut", "estado", "stato",
    ),
    "release": ("releasedate", "releasetime", "releaseat", "publishat", "notbefore"),
    "password": ("postpassword", "password"),
    "type": ("posttype",),
    "answer": ("answer",),
}  # fmt: skip

_FIELD_OF = dict.fromkeys(("draft", "public", "private", "state", "password"), "status") | {"release": "embargo_until"}
_SUMMARIES = ("description", "summary", "shortdescription", "abstract", "excerpt", "postexcerpt")
"""A body, for a record that has a headline and no other text. Without a headline it may be a notice's reason."""

_ONLY_TEXT = ("data", "article", "story", "document", "sentence")
"""A body, for a record that has no other text."""

_REPEAT = r"(?:[.#/\[(]*[0-9]+[\])]?)?"
"""What people and data frames add to tell columns of one name apart: `code 2`, `codes.1`, `codes[0]`."""

_STATUS = re.compile(rf"(?:{'|'.join(STATUS_NAMES)}|poststatus){_REPEAT}")
CODE_NAMES = [
    re.compile(rf"(?:{names}){_REPEAT}")
    for names in (
        r"codes?|codes\.[^\W\d]\w*",
        "labeltext|labelnames?",
        "labels?|choices?|accept|cats|subjecturis",
        "(?:post|taxpost|tax|field|primary|main|secondary)?(?:category|categories|tags?)|topics?|subjects?",
        "keywords?|sections?|class|target",
        "kategorien?|ressort|rubrik|schlagw(?:orte?|örter)|cat[eé]gories?|rubrique|categor[ií]as?|etiquetas?",
    )
]
"""All the columns of the first of these that a file has are its codes."""
_FIRST_PLAIN_RANK = 3

_ONE_CODE_PREFIX = re.compile(r"(?i)(?:codes?|labels?|tags?|category|categories|topics?)_(?=.)")
_LABEL_STUDIO = frozenset({"annotationid", "annotator", "leadtime", "createdat", "updatedat", "agreement", "history"})
_NEVER_CODES = re.compile(r"(?:is)?(?:featured|sticky|paywall(?:ed)?|premium|breaking)|unnamed:[0-9]+|index|")


@dataclass(frozen=True)
class Layout:
    names: dict[str, list[str]]
    """For each field that the record has, the `field_name`s that may hold it, best first."""

    written: Mapping[str, str]
    """Each `field_name` as the file has it."""

    unused: list[str]
    code_rank: int | None
    """Which of `CODE_NAMES` its codes have."""

    schemes: dict[str, str]
    """For each name that holds codes, what is put before them."""

    @property
    def is_label_studios(self) -> bool:
        return "annotationid" in self.written and "annotator" in self.written

    @property
    def has_plain_code_names(self) -> bool:
        """Whether its codes are under words such as `class` or `topic`, which may also be codes themselves."""
        return (self.code_rank or 0) >= _FIRST_PLAIN_RANK and "target" not in self.schemes

    def may_be_codes(self) -> list[str]:
        """A `desk` may be what the user meant for the codes, so it too must keep a file from passing as uncoded."""
        origin = [name for field in ORIGIN_FIELDS for name in self.names.get(field, ())]
        return [name for name in self.unused + origin if not _NEVER_CODES.fullmatch(name)]

    def sources(self) -> dict[str, list[str]]:
        """The names as written, by the field of a story that they bear on."""
        sources: dict[str, list[str]] = {}
        for field, names in self.names.items():
            # `published` is nearly always a date, and only in some blogs a yes or a no.
            shown = (self.written[name] for name in names if (field, name) != ("public", "published"))
            sources.setdefault(_FIELD_OF.get(field, field), []).extend(shown)
        return sources


def layout_of(written: Mapping[str, str], mapping: FieldMapping, code_rank: int | None = None) -> Layout:
    """Leaves out the fields and names that `mapping` speaks of. `code_rank` is that of the file's earlier records."""
    mapped = {rule.field for rule in mapping.rules}
    taken = {field_name(part) for rule in mapping.rules for part in (rule.path, re.split(r"[.\[]", rule.path)[0])}
    free = [name for name in written if name and name not in taken]
    names = {field: [name for name in usual if name in free] for field, usual in NAMES.items()}
    names["id"] = names["id"][:1]
    for field in TEXT_NAMES:
        names[field] = [field] if field in names[field] else names[field]
    if not names["body"]:
        others = _SUMMARIES if names["headline"] or "headline" in mapped else _ONLY_TEXT
        names["body"] = [name for name in others if name in free][:1]
    names["answer"] = names["answer"] if not written.keys().isdisjoint(("taskhash", "inputhash", "accept")) else []
    names["status"] = list(filter(_STATUS.fullmatch, free))
    names["embargo_until"] = list(filter(names_embargo, free))
    by_rank = [list(filter(pattern.fullmatch, free)) for pattern in CODE_NAMES]
    rank = next((at for at, found in enumerate(by_rank) if found and (at == 0 or code_rank in (None, at))), None)
    names["codes"] = [] if rank is None else by_rank[rank]

    names = {field: found for field, found in names.items() if found and _FIELD_OF.get(field, field) not in mapped}
    used = {name for found in names.values() for name in found}
    unused = [name for name in free if name not in used]
    # Label Studio names the column after the project's question.
    answers = [name for name in unused if name not in _LABEL_STUDIO]
    if "annotationid" in written and "codes" not in mapped | names.keys() and len(answers) == 1:
        names["codes"] = answers
        unused.remove(answers[0])
    schemes = {name: _scheme(written[name]) for name in names.get("codes", ())}
    return Layout(names, written, unused, rank, schemes)


def known_names(names: set[str]) -> int:
    """How many of these name a field of a story."""
    patterns = (_STATUS, *CODE_NAMES)
    usual = {name for field in CodedStory.__struct_fields__ for name in NAMES.get(field, ())} | {*_SUMMARIES, "data"}
    return sum(
        name in usual or names_embargo(name) or any(pattern.fullmatch(name) for pattern in patterns) for name in names
    )


def names_codes(key: str) -> bool:
    return any(pattern.fullmatch(field_name(key)) for pattern in CODE_NAMES)


def is_native_codes(column: str) -> bool:
    return bool(CODE_NAMES[0].fullmatch(field_name(column)))


def code_of_column(column: str) -> str:
    """The code that a column of yes and no stands for. A data frame heads it `label_sport`."""
    prefix = _ONE_CODE_PREFIX.match(column)
    return column[prefix.end() if prefix else 0 :]


def _scheme(column: str) -> str:
    """`codes.place`, as a data frame flattens lists by scheme."""
    found = re.fullmatch(r"(?i)codes\.([^\W\d].*)", column)
    return found[1] if found else ""
