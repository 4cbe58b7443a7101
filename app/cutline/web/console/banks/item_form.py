"""The editor's plain fields for what a bank table writes in `partial_credit` and `answer_feedback`.

Row N of the single answers has the fields `listed_N`, `share_N` and `feedback_N`.
"""

import re
from collections import defaultdict

from cutline.errors import InvalidInput
from cutline.formats.banks.table.notation import entries, joined, protected, released
from cutline.items.item import OPTION_IDS
from cutline.services.banks.item_views import ItemFields
from cutline.web.console.forms import Form

_ROW_FIELD = re.compile(r"(?:listed|share|feedback)_([1-9][0-9]{0,2})")
_WITH_PARTS = ("match", "gaps")


def values_of(fields: ItemFields) -> dict[str, object]:
    values = {name: value for name, value in fields if value}
    values |= dict(zip(OPTION_IDS, fields.options, strict=False))
    if fields.type in _WITH_PARTS:
        rules = dict(_sides(entry) for entry in entries(fields.partial_credit))
        flags = {"all_or_nothing": "no" in rules, "once": "once" in rules}
        return (
            values
            | {name: on or None for name, on in flags.items()}
            | {"penalty": rules.get("penalty")}
        )
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    if fields.type == "order":
        values["scoring"] = fields.partial_credit
        if fields.answer == ",".join(OPTION_IDS[: len(fields.options)]):
            del values["answer"]  # so that an option can be added without naming it there
    else:
        for entry in entries(fields.partial_credit):
            answer, _, share = entry.rpartition("=")
            rows[released(answer.strip())]["share"] = share.strip()
    for answer, feedback in map(_sides, entries(fields.answer_feedback)):
        rows[released(answer)]["feedback"] = feedback
    for number, (answer, row) in enumerate(rows.items(), start=1):
        values |= {f"{name}_{number}": text for name, text in (row | {"listed": answer}).items()}
    return values


def fields_in(form: Form) -> ItemFields:
    shares, feedback = [], []
    for number in rows_in(form):
        answer, share, said = (
            form[f"{n}_{number}"].strip() for n in ("listed", "share", "feedback")
        )
        if not answer:
            raise InvalidInput(f"Say which answer row {number} of the single answers is for.")
        answer = protected(answer, r"=|%(?=\s*[,;\n])")
        shares += [f"{answer} = {share}"] if share else []
        feedback += [f"{answer} = {said}"] if said else []
    if form["type"] in _WITH_PARTS:
        penalty = form["penalty"].strip()
        rules = {
            "no": form["all_or_nothing"],
            "once": form["once"],
            f"penalty = {penalty}": penalty,
        }
        shares = [rule for rule, holds in rules.items() if holds]
    return form.parse(
        ItemFields,
        options=[form[option] for option in OPTION_IDS],
        partial_credit=joined(shares) or form["scoring"],
        answer_feedback=joined(feedback),
    )


def rows_in(form: Form) -> list[int]:
    filled = (_ROW_FIELD.fullmatch(name) for name in form.data if form[name].strip())
    return sorted({int(found[1]) for found in filled if found})


def _sides(entry: str) -> tuple[str, str]:
    name, _, value = entry.partition("=")
    return name.strip(), value.strip()
