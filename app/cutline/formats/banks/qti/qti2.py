"""Items of QTI 2.1, 2.2 and 3.0, which differ mainly in how their names are spelt."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from lxml import etree

from cutline.errors import InvalidInput
from cutline.formats.banks import credit, validate
from cutline.formats.banks.collect import Reading
from cutline.formats.banks.qti import qti2_interactions
from cutline.formats.banks.qti.exporting import markup as export_markup
from cutline.formats.banks.qti.qti2_feedback import Feedback
from cutline.formats.banks.qti.qti2_interactions import has_own_text, replace
from cutline.formats.banks.qti.qti2_keys import Key
from cutline.formats.banks.qti.qti2_rules import Rules
from cutline.formats.banks.table.item_fields import read_item, read_labels
from cutline.formats.banks.table.key_cells import typed_marking
from cutline.formats.io.xml import Element, inner_html
from cutline.items.types.gaps import with_gaps

PASSAGE_CLASS = "cutline-passage"

# The safe HTML of another file in the package, or None if it is not there.
Include = Callable[[str], str | None]

_AFTER_ANSWERING = ("feedbackBlock", "feedbackInline")
_NEVER_SHOWN = ("endAttemptInteraction", "infoControl", "catalogInfo", "stylesheet", "param")


@dataclass(frozen=True)
class Setting:
    """What a package says of an item, outside the item's own file."""

    where: str = "the item"
    include: Include = lambda _: None
    fields: dict[str, str] = field(default_factory=dict)  # columns of a bank table
    passage: Callable[[], str] = str
    weight: float = 1  # by which its test multiplies its marks


def respell(root: Element) -> Element:
    """Turn QTI 3's `qti-simple-choice` and `base-type` into `simpleChoice` and `baseType`."""
    if str(root.tag).startswith("qti-"):
        for element in root.iter(etree.Element):
            if element.tag == "qti-map-entry" and element.get("case-sensitive") is None:
                element.set("case-sensitive", "false")  # QTI 3's default, unlike QTI 2's
            if (tag := str(element.tag)).startswith("qti-"):
                element.tag = _camel(tag.removeprefix("qti-"))
                for name, value in element.items():
                    if "-" in name:
                        element.set(_camel(name), value)
    return root


@cache
def _camel(name: str) -> str:
    return re.sub("-([a-z])", lambda found: found[1].upper(), name)


def read_qti2(root: Element, reading: Reading, setting: Setting) -> None:
    title = root.get("title", "")
    with reading.at(setting.where, title):
        body = root.find("itemBody")
        if body is None:
            raise InvalidInput(validate.NO_QUESTION)
        if (
            root.get("adaptive") == "true"
            and body.find(".//feedbackBlock//*[@responseIdentifier]") is not None
        ):
            raise validate.unsupported("a question in several steps")
        if root.find("templateProcessing/*") is not None:
            raise validate.unsupported("a template with random values")
        is_own = root.get("toolName") == "Cutline"
        if is_own and (row := export_markup.row_of(root, setting.fields)):
            reading.add(
                read_item(row, reading, Counter()), root.get("identifier", ""), setting.fields
            )
            return
        if is_own:
            export_markup.restore(root, setting.fields)
        rules = Rules(root)
        feedback = Feedback(_take_feedback(root, body), rules, reading)
        leave_out_private(body, reading)
        passage = setting.passage() + _take_passages(root, body, setting.include, reading)
        marking = qti2_interactions.take(
            body,
            lambda each: Key(each.get("responseIdentifier", ""), rules, feedback, reading),
            reading,
            is_own=is_own,
            # Cutline's own export states a typed key as its author wrote it.
            typed=typed_marking(setting.fields, reading) if setting.fields.get("answer") else None,
        )
        marks = rules.stated_maximum() or max(marking.get("marks", 0), 0) or 1
        marking["marks"] = credit.worth(reading, marks * setting.weight)
        if setting.fields.get("wildcards") and marking["type"] == "text":
            marking["wildcards"] = True
        if (
            len(body) == 1
            and body[0].tag == "div"
            and not has_own_text(body)
            and not body[0].attrib
        ):
            body = body[0]
        html = reading.html(inner_html(body))
        item = validate.item(
            title if is_own else validate.name_from_title(title),
            with_gaps(html) if marking["type"] == "gaps" else html,
            marking,
            passage=passage,
            feedback=feedback.general(),
            **read_labels(setting.fields, reading),
        )
        reading.add(item, root.get("identifier", ""), setting.fields)


def leave_out_private(body: Element, reading: Reading) -> None:
    """Remove what is meant for scorers, or for after the answer."""
    for element in list(body.iter("rubricBlock", *_AFTER_ANSWERING, *_NEVER_SHOWN)):
        if element.tag == "rubricBlock" and "candidate" in element.get("view", "").split():
            element.tag = "div"
            continue
        if element.tag in _AFTER_ANSWERING:
            reading.warn(credit.OTHER_FEEDBACK)
        elif element.tag in ("rubricBlock", "infoControl"):
            reading.warn("Hints, and notes for scorers, were left out")
        replace(element, "")


def _take_passages(root: Element, body: Element, include: Include, reading: Reading) -> str:
    passages = []
    for link in (*root.iterfind("assessmentStimulusRef"), *body.iter("include", "object", "div")):
        if link.tag == "div":
            if link.get("class") == PASSAGE_CLASS:
                passages.append(reading.html(inner_html(link)))
                replace(link, "")
        elif link.tag != "object" or "html" in link.get("type", ""):
            href = link.get("href") or link.get("data", "")
            if (html := include(href)) is None:
                raise InvalidInput(
                    f"its passage, {href[:100]}, is missing: upload the whole package"
                )
            passages.append(html)
            replace(link, "")
    return "".join(passages)


def _take_feedback(root: Element, body: Element) -> list[Element]:
    inside = list(body.iter(*_AFTER_ANSWERING))
    for block in inside:
        replace(block, "")
    return [*inside, *root.iterchildren("modalFeedback")]
