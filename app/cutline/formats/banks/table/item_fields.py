"""An item as named text fields: one row of a bank table, or the form that edits it."""

import re
from collections import Counter
from typing import Any

from cutline.errors import InvalidInput
from cutline.formats.banks import credit, validate
from cutline.formats.banks.collect import Reading
from cutline.formats.banks.table import credit_cells, part_cells
from cutline.formats.banks.table.difficulties import read_difficulty
from cutline.formats.banks.table.key_cells import TYPES, typed_marking
from cutline.formats.banks.table.notation import (
    Fields,
    entries,
    flag_in,
    joined,
    markup_in,
    written_number,
)
from cutline.formats.banks.table.option_keys import Style, meanings, settle
from cutline.formats.banks.table.written_cells import key_fields, text_cells
from cutline.formats.io.limits import MAX_NAME_LENGTH
from cutline.formats.io.read_table import heading_key, name_of, truth
from cutline.items.content.formulas import with_latex
from cutline.items.content.html import STORED_MEDIA, escape
from cutline.items.content.markup import Markup, tidy
from cutline.items.content.plain import text_of
from cutline.items.item import OPTION_IDS, Item
from cutline.items.numbers import COMMA_IN_DOUBT, Convention
from cutline.items.types.gaps import with_gaps
from cutline.items.types.textless import TextlessItem

_OPTIONS = frozenset(OPTION_IDS)
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?-(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)")
_SPREADSHEET_ERROR = re.compile(r"#(?:REF!|NAME\?|VALUE!|DIV/0!|NUM!|N/A)")


class _Form(Reading):
    """A form has no attachments, but keeps the media that its item already has."""

    def left_out(self, what: str, remedy: str) -> None:
        raise InvalidInput(f"{what}. {remedy}")

    def instead(self, fault: str, outcome: str) -> None:
        raise InvalidInput(fault)

    def worthless(self) -> None:
        raise InvalidInput("it must be worth more than 0 marks")

    def store(self, reference: str) -> tuple[str, str] | None:
        if stored := STORED_MEDIA.fullmatch(reference):
            return stored[1], ""
        raise InvalidInput(
            f"{reference[:60]} is not stored in this bank: upload the item in a zip with its files"
        )


def item_from_fields(fields: Fields) -> Item:
    """The item that a form describes, under the column names of a bank table."""
    form = _Form("The item")
    cells = {name.upper() if len(name) == 1 else name: tidy(text) for name, text in fields.items()}
    if len(cells.get("item", "")) > MAX_NAME_LENGTH:
        raise InvalidInput(f"An item's name has at most {MAX_NAME_LENGTH} characters.")
    try:
        has_text = any(
            cells.get(name) for name in ("question", "type", "passage", "feedback", *OPTION_IDS)
        )
        form.add(read_item(cells, form, Counter()) if has_text else read_textless_item(cells, form))
    except InvalidInput as error:
        raise InvalidInput(f"The item cannot be saved: {error.message.rstrip('.')}.") from None
    return form.finish()[0]


def fields_of(item: Item) -> dict[str, str]:
    """The fields that `item_from_fields` turns back into this item. Empty ones are left out."""
    form, is_plain = _Form(""), True

    def as_text(html: str) -> str:
        nonlocal is_plain
        text = text_of(html)
        is_plain = is_plain and form.html(text, "text") == html
        return text

    def written(source: credit_cells.Source) -> dict[str, str]:
        rich = {"passage": item.passage, "feedback": item.feedback}
        return text_cells(item, source) | {name: source(html or "") for name, html in rich.items()}

    cells = written(as_text)
    if not is_plain:
        cells = written(with_latex) | {"format": "html"}
    marks = "" if item.marks == 1 else written_number(item.marks)
    fields = {"item": item.name, "type": item.type, **cells, "marks": marks}
    return {name: text for name, text in fields.items() if text} | label_fields(item)


def manifest_fields(item: Item) -> dict[str, str]:
    """The fields that QTI has no place for. With them, a typed key is read back as it was."""
    key = {name: text for name, text in key_fields(item).items() if text}
    is_plain = key.keys() <= {"answer", "shuffle", "case_sensitive"} and "/" not in key.get(
        "answer", ""
    )
    return label_fields(item) | ({} if is_plain else {"type": item.type or ""} | key)


def label_fields(item: Item) -> dict[str, str]:
    fields = {
        "topic": item.topic,
        "testlet": item.testlet,
        "dimension": item.dimension,
        "enemies": written_names(item.enemies),
        "difficulty": None if item.difficulty is None else str(item.difficulty),
        "level": item.level,
    }
    return {name: text for name, text in fields.items() if text}


def options_in(fields: Fields) -> dict[str, str]:
    return {id: fields[id] for id in sorted(fields.keys() & _OPTIONS) if fields[id]}


def read_item(
    fields: Fields, reading: Reading, habit: Counter[Style], convention: Convention = COMMA_IN_DOUBT
) -> Item:
    markup = markup_in(fields)
    question = fields.get("question", "")
    if not question:
        raise InvalidInput("it has no question text")
    if "format" not in fields and validate.LOOKS_LIKE_HTML.search(question):
        reading.warn("Tags are shown as typed: to use them as HTML, add a format column with html")
    if any(map(_SPREADSHEET_ERROR.fullmatch, fields.values())):
        reading.warn("A cell holds a spreadsheet error, such as #REF!")
    if any(map(_DATE.fullmatch, (fields.get("answer", ""), *options_in(fields).values()))):
        reading.warn("An option or answer is a date: check that no spreadsheet made it from 1/2")
    kind = _kind(fields)
    if kind == "gaps":
        if fields.get("answer") or options_in(fields):
            reading.left_out(
                "its answers stand in its gaps, but it has an answer or options too",
                "Empty them, or change its type",
            )
        question, marking = part_cells.read_gaps(fields, reading, convention)
        html = with_gaps(reading.html(question, markup))
    else:
        marking = _marking(fields, kind, markup, reading, habit, convention)
        html = reading.html(question, markup)
    if kind in ("gaps", "match") and fields.get("answer_feedback"):
        reading.left_out(
            "it has answer_feedback, but no single answer",
            "Write that inside a gap or a pair, or as the item's feedback",
        )
    if marks := fields.get("marks"):
        marking["marks"] = credit.worth(reading, marks)
    if files := fields.get("media"):
        alt = escape(fields.get("alt", "")).replace('"', "&quot;")
        for file in entries(files):
            source = escape(file).replace('"', "&quot;")
            html += reading.html(f'<p><img src="{source}" alt="{alt}"></p>')
    texts = {part: reading.html(fields.get(part, ""), markup) for part in ("passage", "feedback")}
    return validate.item(
        fields.get("item", ""), html, marking, **texts, **read_labels(fields, reading)
    )


def read_textless_item(fields: Fields, reading: Reading) -> Item:
    """An item that its caller shows. Its key, if any, only marks files of raw choices."""
    if not fields.get("item"):
        raise InvalidInput("it has no name")
    key = tuple(entries(fields.get("answer", "")))
    marks = credit.worth(reading, fields.get("marks"))
    return TextlessItem(name=fields["item"], key=key, marks=marks, **read_labels(fields, reading))


def needs_no_answer(fields: Fields) -> bool:
    """Whether the row's key is in its question or its options."""
    kind = TYPES.get(heading_key(fields.get("type", "")))
    return kind in ("match", "order") or bool(part_cells.kind_of(fields, options_in(fields)))


def _kind(fields: Fields) -> str | None:
    if not (declared := fields.get("type", "")):
        return part_cells.kind_of(fields, options_in(fields))
    kind = TYPES.get(heading_key(declared))
    if kind is None:
        raise validate.unsupported(f"“{declared[:40]}”")
    # Teachers call both one box and several "fill in the blank".
    return "gaps" if kind == "text" and part_cells.kind_of(fields, {}) == "gaps" else kind


def _marking(
    fields: Fields,
    kind: str | None,
    markup: Markup,
    reading: Reading,
    habit: Counter[Style],
    convention: Convention,
) -> validate.Marking:
    answer, options = fields.get("answer", ""), options_in(fields)
    if kind == "match":
        return part_cells.read_match(fields, options, reading)
    if kind == "order":
        marking = part_cells.read_order(fields, options, reading)
        names = {option.id: option.id for option in marking["options"]}
        return credit_cells.with_credit(marking, {**fields, "partial_credit": ""}, names, reading)
    if not answer:
        raise InvalidInput(validate.NO_KEY)
    if kind in ("choice", "options", "multiple") or (options and kind in (None, "truefalse")):
        return _chosen(fields, kind, markup, reading, habit)
    if options:
        reading.left_out(
            "its answer is typed, but it has options", "Empty the options, or change its type"
        )
    if kind == "truefalse" or (kind is None and answer.casefold() in ("true", "false")):
        if (key := truth(answer)) is None:
            raise InvalidInput(f"its answer, “{answer[:40]}”, is neither true nor false")
        names = {"A": "A", "true": "A", "True": "A", "B": "B", "false": "B", "False": "B"}
        return credit_cells.with_credit(
            validate.true_or_false(reading, key), fields, names, reading
        )
    return typed_marking(fields, reading, convention)


def _chosen(
    fields: Fields, kind: str | None, markup: Markup, reading: Reading, habit: Counter[Style]
) -> validate.Marking:
    answer, options = fields["answer"], options_in(fields)
    if len(options) < 2:
        raise InvalidInput("it has fewer than two options")
    if answer in options and not habit["text"]:
        key = frozenset(answer)
    elif found := meanings(answer, options):
        key = settle(answer, found, habit)
    else:
        raise InvalidInput(f"its answer, “{answer[:60]}”, names none of {', '.join(options)}")
    any_one = kind == "choice" and "|" in answer
    if kind == "choice" and len(key) > 1 and not any_one:
        raise InvalidInput(
            "it is single choice, but has several right options: make its type multiple, "
            "or put | between options that each count as right"
        )
    marking = validate.choices(
        reading,
        {id: reading.html(text, markup) for id, text in options.items()},
        [index for index, id in enumerate(options) if id in key],
        multiple=kind == "multiple" or (len(key) > 1 and not any_one),
        shuffle=flag_in(fields, "shuffle"),
    )
    names = {text: id for id, text in options.items()} | {id: id for id in options}
    return credit_cells.with_credit(marking, fields, names, reading)


def read_labels(fields: Fields, reading: Reading) -> dict[str, Any]:
    labels: dict[str, Any] = {
        name: name_of(tidy(fields.get(name, ""))) or None
        for name in ("topic", "testlet", "dimension", "level")
    }
    labels["enemies"] = _names(fields.get("enemies", ""))
    if difficulty := fields.get("difficulty"):
        labels["difficulty"] = read_difficulty(difficulty)
        if labels["difficulty"] is None:
            reading.warn(
                "A difficulty is not easy, medium, hard or a share right, and was left out"
            )
    return labels


def _names(cell: str) -> tuple[str, ...]:
    names = entries(cell) if "|" in cell else re.split("[;,]", cell)
    return tuple(filter(None, (name_of(tidy(name)) for name in names)))


def written_names(names: tuple[str, ...]) -> str:
    lone_and_divisible = len(names) == 1 and re.search(r"[;,\\]", names[0])
    return joined(names) + ("|" if lone_and_divisible else "")
