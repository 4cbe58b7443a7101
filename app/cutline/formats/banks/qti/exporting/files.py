"""A bank as the files of a QTI 2.1 package."""

from collections.abc import Iterator, Mapping, Sequence
from typing import assert_never

from lxml import etree
from lxml.builder import E, ElementMaker

from cutline.formats.banks.qti.exporting import markup as export_markup
from cutline.formats.banks.qti.exporting.operators import written
from cutline.formats.banks.qti.exporting.scoring import (
    ANSWER_FEEDBACK,
    option_id,
    response_id,
    scoring,
)
from cutline.formats.banks.qti.qti2 import PASSAGE_CLASS
from cutline.formats.banks.qti.qti2_feedback import GENERAL
from cutline.formats.banks.table.item_fields import fields_of, label_fields, manifest_fields
from cutline.formats.io.media import EXTENSIONS, Media
from cutline.formats.io.xml import Element
from cutline.items.content.html import as_tree
from cutline.items.item import Item
from cutline.items.types.choice import ChoiceItem
from cutline.items.types.gaps import GapsItem
from cutline.items.types.match import MatchItem
from cutline.items.types.multiple import MultipleItem
from cutline.items.types.number import NumberItem
from cutline.items.types.order import OrderItem
from cutline.items.types.text import TextItem
from cutline.items.types.textless import TextlessItem

_QTI = "http://www.imsglobal.org/xsd/imsqti_v2p1"
_PACKAGING = "http://www.imsglobal.org/xsd/imscp_v1p1"
_MATHML = "http://www.w3.org/1998/Math/MathML"
_OWN = "urn:cutline:labels"
_CANVAS_TYPES = {"text": "short_answer_question", "number": "numerical_question"}

package = ElementMaker(namespace=_PACKAGING, nsmap={None: _PACKAGING})


def media_path(digest: str, media: Media) -> str:
    return f"media/{digest}.{EXTENSIONS[media.content_type]}"


def qti_files(
    items: Sequence[Item], media: Mapping[str, Media], reviews: Mapping[str, Mapping[str, str]]
) -> Iterator[tuple[str, bytes]]:
    """The items and their manifest, each with its path."""
    resources = package.resources()
    for number, item in enumerate(items, 1):
        id = f"item-{number}"
        root = _item(id, item, media)
        originals = {
            name: original
            for name, holder in export_markup.texts_of(root).items()
            if (original := export_markup.narrow(holder))
        }
        own = _labels(item) | originals
        if _needs_row(item):
            own = label_fields(item) | export_markup.row_fields(root, fields_of(item))
        own |= reviews.get(item.name, {})
        yield f"{id}.xml", _written(_in_namespaces(root, None, _QTI))
        resource = package.resource(identifier=id, type="imsqti_item_xmlv2p1", href=f"{id}.xml")
        # QTI has no place for topics, testlets or enemies, but a manifest may be extended.
        labels = etree.Element(f"{{{_OWN}}}labels", own, {None: _OWN})
        labels.extend(_for_canvas(item))
        if labels.attrib or len(labels):
            resource.append(package.metadata(labels))
        paths = [media_path(digest, media[digest]) for digest in item.media if digest in media]
        resource.extend(package.file(href=path) for path in (f"{id}.xml", *paths))
        resources.append(resource)
    about = package.metadata(package.schema("QTIv2.1 Package"), package.schemaversion("1.0.0"))
    manifest = package.manifest(about, package.organizations(), resources, identifier="manifest")
    yield "imsmanifest.xml", _written(manifest)


def _needs_row(item: Item) -> bool:
    """Whether QTI's rules say less about its marking than Cutline does."""
    listed = (*item.options, *getattr(item, "answers", ()))
    in_parts = isinstance(item, GapsItem | MatchItem | OrderItem)
    return in_parts or any(each.share or each.feedback for each in listed)


def _labels(item: Item) -> dict[str, str]:
    # A tolerance is exported as the range that it comes to, so its own form is kept here.
    if isinstance(item, NumberItem) and any(span.low != span.high for span in item.ranges):
        return {"type": "number", "answer": fields_of(item)["answer"]} | manifest_fields(item)
    return manifest_fields(item)


def _for_canvas(item: Item) -> list[Element]:
    """Without these, Canvas takes a typed answer for a blank, and reads only `correctResponse`."""
    if (kind := _CANVAS_TYPES.get(item.type or "")) is None:
        return []
    return [
        package.interactionType("extendedTextInteraction"),
        package.instructureMetadata(package.instructureField(name="question_type", value=kind)),
    ]


def _written(root: Element) -> bytes:
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True)


def _item(id: str, item: Item, media: Mapping[str, Media]) -> Element:
    declarations, processing, said = scoring(item)
    body = E.itemBody()
    if item.passage:
        body.append(_text("div", item.passage, media, **{"class": PASSAGE_CLASS}))
    body.append(question := _text("div", item.html or "", media))
    if isinstance(item, GapsItem):
        _fill_gaps(question, item)
    else:
        body.append(_interaction(item, media))
    root = E.assessmentItem(
        *declarations,
        _number_outcome("SCORE", "0"),
        _number_outcome("MAXSCORE", written(float(item.marks))),
        identifier=id,
        title=item.name,
        adaptive="false",
        timeDependent="false",
        toolName="Cutline",
    )
    if item.feedback:
        root.append(
            E.outcomeDeclaration(identifier="FEEDBACK", cardinality="single", baseType="identifier")
        )
    if said:
        kind = {"cardinality": "multiple", "baseType": "identifier"}
        root.append(E.outcomeDeclaration(kind, identifier=ANSWER_FEEDBACK))
    root.extend([body, processing])
    for name, html in said.items():
        shown = {"outcomeIdentifier": ANSWER_FEEDBACK, "identifier": name, "showHide": "show"}
        root.append(_text("modalFeedback", html, media, **shown))
    if item.feedback:
        # Shown unless FEEDBACK takes this value, which it never does.
        shown = {"outcomeIdentifier": "FEEDBACK", "identifier": GENERAL, "showHide": "hide"}
        root.append(_text("modalFeedback", item.feedback, media, **shown))
    return root


def _number_outcome(name: str, value: str) -> Element:
    default = E.defaultValue(E.value(value))
    return E.outcomeDeclaration(default, identifier=name, cardinality="single", baseType="float")


def _fill_gaps(question: Element, item: GapsItem) -> None:
    """A list in a line of text can hold only plain text."""
    parts = item.by_id
    for gap in question.xpath(".//span[@data-gap]"):
        id = gap.get("data-gap")
        asks = parts[id].asks
        gap.attrib.clear()
        gap.set("responseIdentifier", response_id(id))
        gap.tag, gap.text = (
            "inlineChoiceInteraction" if asks.options else "textEntryInteraction",
            None,
        )
        if asks.options:
            gap.set("shuffle", str(asks.shuffle).lower())
            gap.extend(E.inlineChoice(o.text, identifier=option_id(id, o.id)) for o in asks.options)
        elif isinstance(asks, NumberItem) and asks.unit:
            gap.tail = f" {asks.unit}{gap.tail or ''}"


def _pairs(item: MatchItem, media: Mapping[str, Media]) -> Element:
    tag, most = "simpleAssociableChoice", str(len(item.parts))
    prompts = (
        _text(tag, part.html, media, identifier=f"P{id}", matchMax="1")
        for id, part in item.by_id.items()
    )
    answers = (
        _text(tag, o.html, media, identifier=f"A{o.id}", matchMax=most) for o in item.options
    )
    return E.matchInteraction(
        E.simpleMatchSet(*prompts),
        E.simpleMatchSet(*answers),
        responseIdentifier="RESPONSE",
        shuffle="true",
        maxAssociations=most,
    )


def _interaction(
    item: ChoiceItem | MultipleItem | MatchItem | OrderItem | NumberItem | TextItem | TextlessItem,
    media: Mapping[str, Media],
) -> Element:
    match item:
        case MatchItem():
            return _pairs(item, media)
        case OrderItem():
            options = (_text("simpleChoice", o.html, media, identifier=o.id) for o in item.options)
            return E.orderInteraction(*options, responseIdentifier="RESPONSE", shuffle="true")
        case ChoiceItem():
            return _choices(item, media, most="1")
        case MultipleItem():
            return _choices(item, media, most="0")
        case NumberItem() if item.unit:
            line, unit = _box(), E.span(item.unit, {"class": export_markup.UNIT_CLASS})
            line.insert(0 if item.unit_comes_first("point") else 1, unit)
            return line
        case NumberItem() | TextItem() | TextlessItem():
            return _box()
        case _:
            assert_never(item)


def _choices(item: Item, media: Mapping[str, Media], most: str) -> Element:
    return E.choiceInteraction(
        *(_text("simpleChoice", o.html, media, identifier=o.id) for o in item.options),
        responseIdentifier="RESPONSE",
        shuffle=str(item.shuffle).lower(),
        maxChoices=most,
    )


def _box() -> Element:
    return E.p(E.textEntryInteraction(responseIdentifier="RESPONSE"))


def _text(tag: str, html: str, media: Mapping[str, Media], **attributes: str) -> Element:
    holder = as_tree(html)
    holder.tag = tag
    holder.attrib.update(attributes)
    for element in holder.iterfind(".//*[@src]"):
        digest = element.get("src", "").removeprefix("media/")
        if digest not in media:
            continue
        path = media_path(digest, media[digest])
        if element.tag == "img":
            element.set("src", path)
        else:  # QTI 2.1 has no audio or video element
            element.tag = "object"
            element.attrib.clear()
            element.attrib.update({"data": path, "type": media[digest].content_type})
    return holder


def _in_namespaces(source: Element, parent: Element | None, namespace: str) -> Element:
    namespace = _MATHML if source.tag == "math" else namespace
    copy = etree.Element(f"{{{namespace}}}{source.tag!s}", dict(source.attrib), {None: namespace})
    copy.text, copy.tail = source.text, source.tail
    if parent is not None:
        parent.append(copy)
    for child in source:
        _in_namespaces(child, copy, namespace)
    return copy
