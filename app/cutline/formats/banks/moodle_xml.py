"""Moodle XML: https://docs.moodle.org/en/Moodle_XML_format"""

from collections.abc import Iterator
from urllib.parse import unquote

from cutline.errors import InvalidInput
from cutline.formats.banks import credit, moodle_parts, parts, typed_keys, validate
from cutline.formats.banks.collect import Reading, from_base64
from cutline.formats.banks.credit import Credit, share_of
from cutline.formats.io.read_table import truth
from cutline.formats.io.xml import Element, inner_html, text_at
from cutline.items.content.html import escape
from cutline.items.content.markup import Markup, tidy
from cutline.items.item import Item
from cutline.items.numbers import read_number
from cutline.items.units import one_unit

_MARKUPS: dict[str, Markup] = {
    "plain_text": "text",
    "markdown": "markdown",
    "moodle_auto_format": "mixed",
}
_OUTCOME_FEEDBACK = ("correctfeedback", "partiallycorrectfeedback", "incorrectfeedback")


def read_moodle_xml(quiz: Element, reading: Reading) -> None:
    questions = quiz.findall("question")
    reading.expect(sum(question.get("type") != "category" for question in questions))
    topic, position = "", 0
    for question in questions:
        if question.get("type") == "category":
            topic = validate.topic_of_category(text_at(question, "category/text"))
            continue
        position += 1
        name = text_at(question, "idnumber") or text_at(question, "name/text")
        with reading.at(f"question {position}", name):
            reading.add(_item(question, name, topic, reading), fields=_review(question))


def _status(question: Element) -> str:
    """Moodle's are ready, hidden and draft. Its own export writes 0 for all, in `hidden`."""
    said = (text_at(question, tag).lower() for tag in ("status/text", "status", "hidden"))
    return next(filter(None, said), "")


def _review(question: Element) -> dict[str, str]:
    status = _status(question)
    return {"status": status} if status in ("ready", "draft") else {}


def _item(question: Element, name: str, topic: str, reading: Reading) -> Item:
    if truth(text_at(question, "hidden")) or _status(question) == "hidden":
        raise InvalidInput("it is hidden, which in Moodle means deleted")
    stem = question.find("questiontext")
    default = "html" if stem is None else stem.get("format", "html")
    html, marking = _asked(question, stem, default, reading)
    if "marks" not in marking:
        marking["marks"] = credit.worth(reading, text_at(question, "defaultgrade"))
    if picture := "".join(text_at(question, "image_base64").split()):  # Moodle 1.9
        html += reading.html(f'<p><img src="data:;base64,{escape(picture)}"></p>')
    for part in question.iterchildren(*_OUTCOME_FEEDBACK):
        if (said := text_at(part, "text")) and "Your answer is " not in said:  # Moodle's own words
            reading.warn(credit.OTHER_FEEDBACK)
    feedback = _html(question.find("generalfeedback"), default, reading)
    return validate.item(name, html, marking, topic=topic, feedback=feedback)


def _asked(
    question: Element, stem: Element | None, default: str, reading: Reading
) -> tuple[str, validate.Marking]:
    """The question's text and its marking, which for gaps are read together."""
    kind = question.get("type", "")
    if kind in ("cloze", "multianswer"):
        return moodle_parts.cloze(_source(stem), _renderer(stem, default, reading), reading)
    if kind in ("gapselect", "ddwtos"):
        words = [
            (reading.html(text_at(word, "text"), "mixed"), text_at(word, "group"))
            for word in question.iterchildren("selectoption", "dragbox")
        ]
        # Moodle's own editor lists the right words first, so silence must not keep that order.
        shuffle = truth(text_at(question, "shuffleanswers")) is not False
        render = _renderer(stem, default, reading)
        return moodle_parts.missing_words(_source(stem), words, shuffle, render, reading)
    marking = _marking(question, kind, default, reading)
    return _html(stem, default, reading), marking


def _marking(question: Element, kind: str, default: str, reading: Reading) -> validate.Marking:
    if kind in ("matching", "match", "ddmatch"):
        return parts.matching(reading, list(_pairs(question, default, reading)))
    if kind in ("kprime", "mtf"):
        return _grid(question, default, reading)
    if kind == "order":
        return _numbered(list(_pairs(question, default, reading)))
    answers = question.findall("answer")
    if kind == "ordering":
        options = [_html(answer, default, reading) for answer in answers]
        settings = (text_at(question, tag) for tag in ("selecttype", "selectcount", "gradingtype"))
        selection, count, grading = settings
        return moodle_parts.ordering(options, selection, count, grading, reading)
    if kind not in ("multichoice", "multichoiceset", "truefalse", "shortanswer", "numerical"):
        raise validate.unsupported(kind[:40] or "not given")
    is_choice = kind.startswith("multichoice")
    credits = [
        Credit(
            _html(answer, default, reading) if is_choice else _typed(answer, kind),
            share_of(answer.get("fraction") or text_at(answer, "fraction") or "0"),
            _html(next(answer.iterchildren("feedback"), None), default, reading),
        )
        for answer in answers
    ]
    if is_choice:
        single = truth(text_at(question, "single"))
        if single is None:
            single = kind == "multichoice" and any(each.share == 1 for each in credits)
        shuffle = bool(truth(text_at(question, "shuffleanswers")))
        return validate.weighted_choices(
            reading, credits, multiple=not single, shuffle=shuffle, partial=kind == "multichoice"
        )
    if kind == "truefalse":
        words = [each.answer for each in credits if each.share == 1]
        if len(words) != 1 or (key := truth(words[0])) is None:
            raise InvalidInput("it does not say whether true or false is right")
        said = {truth(each.answer): each.feedback for each in credits}
        return validate.true_or_false(reading, key, (said.get(True, ""), said.get(False, "")))
    if kind == "shortanswer":
        case_sensitive = bool(truth(text_at(question, "usecase")))
        return typed_keys.first_matching_text(
            credits, case_sensitive=case_sensitive, wildcards=True
        )
    return typed_keys.moodle_numbers(credits, moodle_parts.range_of, _unit(question, reading))


def _pairs(question: Element, default: str, reading: Reading) -> Iterator[parts.Pair]:
    """One with no text is a distractor."""
    for number, pair in enumerate(question.iterfind("subquestion"), 1):
        parts.refuse_many(number)
        answer = _html(pair.find("answer"), "moodle_auto_format", reading)
        yield parts.Pair(_html(pair, default, reading), [answer])


def _numbered(pairs: list[parts.Pair]) -> validate.Marking:
    """The old order plug-in gives each thing a number, which converters use in two ways."""
    numbers = [pair.right[0] for pair in pairs]
    if set(numbers) != {str(number) for number in range(1, len(pairs) + 1)}:
        raise InvalidInput(validate.NO_KEY)
    key = [int(number) - 1 for number in numbers]
    if any(key[other] != place for place, other in enumerate(key)):
        raise InvalidInput(
            "its numbers may give each thing's place, or name the things from first to last, and "
            "Cutline never guesses a key: list the things in their order"
        )
    return parts.ordering([pair.prompt for pair in pairs], "position", key)


def _grid(question: Element, default: str, reading: Reading) -> validate.Marking:
    columns = {
        column.get("number"): _html(column.find("responsetext"), default, reading)
        for column in question.iterfind("column")
    }
    right: dict[str | None, list[str]] = {}
    for weight in question.iterfind("weight"):
        if read_number(text_at(weight, "value") or "0") > 0:
            column = columns.get(weight.get("columnnumber"), "")
            right.setdefault(weight.get("rownumber"), []).append(column)
    rows = question.findall("row")
    parts.refuse_many(len(rows))
    pairs = [
        parts.Pair(
            _html(row.find("optiontext"), default, reading), right.get(row.get("number"), [])
        )
        for row in rows
    ]
    method = text_at(question, "scoringmethod/text")
    return moodle_parts.grid(pairs, list(columns.values()), method, reading)


def _unit(question: Element, reading: Reading) -> str:
    """The unit that the answers are in. Moodle multiplies by the others' factors."""
    units = question.findall("units/unit")
    own = (unit for unit in units if read_number(text_at(unit, "multiplier") or "1") == 1)
    unit = one_unit([tidy(text_at(unit, "unit_name")) for unit in own][:1])
    if units and (len(units) > 1 or text_at(question, "unitgradingtype") not in ("", "0")):
        reading.warn("Only the number is marked, and its unit is shown beside the box")
    return unit


def _typed(answer: Element, kind: str) -> str:
    """A number has its tolerance after a colon, as in a cloze."""
    text = text_at(answer, "text") or (answer.text or "").strip()
    has_margin = kind == "numerical" and text not in ("", "*")
    return f"{text}:{text_at(answer, 'tolerance')}" if has_margin else text


def _html(field: Element | None, default: str, reading: Reading) -> str:
    source = _source(field)
    if source and field is not None and next(field.iterchildren("file"), None) is None:
        return reading.html(source, _MARKUPS.get(field.get("format", default), "html"))
    return source and _renderer(field, default, reading)(source)


def _source(field: Element | None) -> str:
    text = None if field is None else next(field.iterchildren("text"), None)
    if text is None:
        return ""
    return inner_html(text) if len(text) else text.text or ""


def _renderer(field: Element | None, default: str, reading: Reading) -> moodle_parts.Render:
    """A text has its own files: two options may each have a different picture.png."""
    if field is None:
        return str
    files = {
        (file.get("path", "/") + file.get("name", "")).lstrip("/"): file.text or ""
        for file in field.iterchildren("file")
    }
    beside, markup = reading.attached, _MARKUPS.get(field.get("format", default), "html")

    def attached(reference: str) -> bytes | None:
        encoded = files.get(unquote(reference.partition("?")[0]), files.get(reference))
        return beside(reference) if encoded is None else from_base64(encoded.encode())

    def render(source: str) -> str:
        with reading.files_from(attached):
            return reading.html(source, markup)

    return render
