"""Finding things in XML by local name, because feeds often leave their namespace out."""

from collections.abc import Iterator

from lxml import etree

Element = etree._Element


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def find_all(element: Element, path: str) -> Iterator[Element]:
    name, _, rest = path.partition("/")
    for child in element.iterchildren("{*}" + name):
        if rest:
            yield from find_all(child, rest)
        else:
            yield child


def find(element: Element, path: str) -> Element | None:
    return next(find_all(element, path), None)


def descendant(element: Element, name: str) -> Element | None:
    return next(element.iter("{*}" + name), None)


def attribute(element: Element | None, name: str) -> str:
    return "" if element is None else element.get(name, "").strip()


def value_at(element: Element, path: str) -> str:
    """The first value that is not blank: an element's text, or with `path@name` its attribute."""
    path, _, name = path.partition("@")
    values = (attribute(found, name) if name else (found.text or "").strip() for found in find_all(element, path))
    return next(filter(None, values), "")


def language_of(element: Element) -> str:
    """The `xml:lang` in force."""
    tags = (attribute(it, "{http://www.w3.org/XML/1998/namespace}lang") for it in (element, *element.iterancestors()))
    return next(filter(None, tags), "")
