"""SKOS, as RDF/XML or Turtle. Only the file is read: nothing that it points to is fetched."""

from lxml import etree
from rdflib import DCTERMS, OWL, RDF, SKOS, Graph, Literal, URIRef
from rdflib.term import Node

from wirecoder.domain.newscodes import has_scheme, to_qcode
from wirecoder.domain.vocabulary import Concept
from wirecoder.formats.vocabulary.iptc import subject_codes, successor_in
from wirecoder.formats.vocabulary.labels import in_language
from wirecoder.support.errors import BadInput

_BASE = "urn:wirecoder:vocabulary/"
"""The base of relative URIs, so that a code never depends on where the file lay."""


def read_skos(content: bytes, language: str, *, is_xml: bool) -> list[Concept]:
    graph = _parse(content, is_xml)
    nodes = {*graph.subjects(RDF.type, SKOS.Concept), *graph.subjects(SKOS.inScheme)}
    nodes -= {*graph.subjects(RDF.type, SKOS.ConceptScheme), *graph.subjects(RDF.type, SKOS.Collection)}
    codes = {node: _code(graph, node) for node in nodes if isinstance(node, URIRef)}
    prefixes = {str(uri): prefix for prefix, uri in graph.namespaces() if prefix}
    known = set(codes.values())

    def related(node: Node, forwards: URIRef, backwards: URIRef) -> list[str]:
        others = {*graph.objects(node, forwards), *graph.subjects(backwards, node)}
        return sorted(codes[other] for other in others if isinstance(other, URIRef) and other in codes)

    concepts = []
    for node, code in sorted(codes.items(), key=lambda entry: entry[::-1]):
        successors = related(node, DCTERMS.isReplacedBy, DCTERMS.replaces)
        retired = bool(successors) or _is_retired(graph, node)
        if retired and not successors:
            advised = successor_in(_values(graph, node, SKOS.changeNote) + _values(graph, node, SKOS.note), code)
            successors = [advised] if advised and advised in known else []
        spellings = [str(node), *_values(graph, node, SKOS.notation), *_prefixed(str(node), prefixes)]
        spellings += subject_codes(_values(graph, node, SKOS.exactMatch), code)
        concepts.append(
            Concept(
                code,
                labels=_labels(graph, node, language),
                parents=tuple(related(node, SKOS.broader, SKOS.narrower)),
                retired=retired,
                replaced_by=successors[0] if len(successors) == 1 else None,
                aliases=tuple(dict.fromkeys(alias for alias in spellings if to_qcode(alias) != code)),
            )
        )
    return concepts


def _parse(content: bytes, is_xml: bool) -> Graph:
    try:
        if is_xml:
            # Ontology editors shorten URIs with entities. libxml2 caps their growth, and refuses any that is external.
            parser = etree.XMLParser(resolve_entities="internal", load_dtd=False, no_network=True)
            content = etree.tostring(etree.fromstring(content.lstrip(), parser))
        return Graph(bind_namespaces="none").parse(data=content, format="xml" if is_xml else "turtle", publicID=_BASE)
    except Exception as error:  # rdflib's parsers share no error type.
        cause = " ".join(str(error).split())
        raise BadInput(f"not valid {'RDF/XML' if is_xml else 'Turtle'}: {cause:.200}", "malformed") from None


def _values(graph: Graph, node: Node, predicate: URIRef) -> list[str]:
    return sorted(str(value).strip() for value in graph.objects(node, predicate))


def _code(graph: Graph, node: URIRef) -> str:
    """IPTC's qcode; else a notation that names its scheme, such as `topic/cocoa`; else the URI."""
    if (qcode := to_qcode(str(node))) != str(node):
        return qcode
    return next(filter(has_scheme, _values(graph, node, SKOS.notation)), str(node))


def _prefixed(uri: str, prefixes: dict[str, str]) -> list[str]:
    return sorted(f"{prefix}:{uri.removeprefix(stem)}" for stem, prefix in prefixes.items() if uri.startswith(stem))


def _labels(graph: Graph, node: Node, language: str) -> tuple[str, ...]:
    def tagged(predicate: URIRef) -> list[tuple[str, str]]:
        return [(it.language or "", str(it)) for it in graph.objects(node, predicate) if isinstance(it, Literal)]

    preferred = in_language(tagged(SKOS.prefLabel), language)
    return tuple(dict.fromkeys(preferred + in_language(tagged(SKOS.prefLabel) + tagged(SKOS.altLabel), language)))


def _is_retired(graph: Graph, node: Node) -> bool:
    """By `owl:deprecated`, or by the `retired` date of IPTC's own extension."""
    deprecated = any(value.lower() in ("true", "1") for value in _values(graph, node, OWL.deprecated))
    return deprecated or any(str(predicate).endswith(("/retired", "#retired")) for predicate in graph.predicates(node))
