"""XML from strangers: no entity is resolved and nothing is fetched."""

import re
from html.entities import html5

from lxml import etree

from cutline.errors import InvalidInput

Element = etree._Element

MAX_DEPTH = 100
_TOO_DEEP = etree.XPath("boolean(" + "/*" * (MAX_DEPTH + 1) + ")")
_XML_START = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*<\0?[?!\w]")


def looks_like_xml(data: bytes) -> bool:
    return bool(_XML_START.match(data))


def parse_xml(data: bytes, filename: str, *, keep_namespaces: bool = False) -> Element:
    # huge_tree admits the long text of embedded files; depth has its own limit below.
    parser = etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise InvalidInput(
            f"{filename} is not well-formed XML: {error.msg}. Correct it, or export it again."
        ) from None
    if _TOO_DEEP(root):
        raise InvalidInput(f"{filename} nests its elements more than {MAX_DEPTH} deep.")
    if root.getroottree().docinfo.doctype:
        _settle_entities(root, filename)
    if not keep_namespaces:
        for element in root.iter(etree.Element):
            if (tag := str(element.tag))[0] == "{":
                element.tag = tag.rpartition("}")[2]
    return root


def _settle_entities(root: Element, filename: str) -> None:
    """Refuse a file's own entities, and write out HTML's, such as &nbsp;, which need no DTD."""
    dtd = root.getroottree().docinfo.internalDTD
    if dtd is not None and any(True for _ in dtd.iterentities()):
        raise InvalidInput(f"{filename} declares XML entities, which are not read. Remove them.")
    for entity in list(root.iter(etree.Entity)):
        entity.tail = html5.get(f"{entity.name};", entity.text) + (entity.tail or "")
    etree.strip_tags(root, etree.Entity)


def text_at(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()
