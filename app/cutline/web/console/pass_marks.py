"""Pass marks and levels' names as people type them into a form."""

import re
from collections.abc import Iterable

from cutline.errors import InvalidInput

_CUT_SCORE = re.compile(r"([\d.]+)\s*(%|right)?", re.IGNORECASE)


def read_levels(text: str) -> list[str]:
    names = text.splitlines() if "\n" in text.strip() else re.split("[,;]", text)
    return [name.strip() for name in names if name.strip()]


def read_cut_scores(text: str, *, in_percent: bool) -> list[str]:
    """Shares such as "70%", and totals such as "117 right". `in_percent`: the field shows a %."""
    text = text.strip()
    if re.fullmatch(r"\d+,\d\d+\s*%?", text):
        raise InvalidInput(
            f"'{text}' may be one mark or two. Write {text.replace(',', '.')} for one, or "
            f"{text.replace(',', ', ')} for two."
        )
    text = re.sub(r"(?<=\d),(?=\d(?!\d))", ".", text)
    if re.sub(r"[,;\s]", "", _CUT_SCORE.sub("", text)):
        raise InvalidInput("Write the pass mark as a share, such as 70%, or as 14 right.")
    cuts = _CUT_SCORE.findall(text)
    return [
        _with_unit(number, unit.lower() or _unit_of(number, in_percent)) for number, unit in cuts
    ]


def written_cut_scores(cut_scores: Iterable[float | str], *, in_percent: bool) -> str:
    texts = (f"{cut:g}" if isinstance(cut, float) else cut.strip() for cut in cut_scores)
    written = ", ".join(text if text.endswith("%") else f"{text} right" for text in texts)
    return written.replace("%", "") if in_percent else written


def _unit_of(number: str, in_percent: bool) -> str:
    if re.match(r"0?\.\d", number):
        raise InvalidInput(f"The pass mark is a percentage: write 70%, not {number}.")
    if in_percent:
        return "%"
    if number.isdigit() and int(number[:9]) > 100:
        return "right"
    raise InvalidInput(
        f"Is the pass mark a share or a total? Write {number}% for the one, or {number} right "
        "for the other."
    )


def _with_unit(number: str, unit: str) -> str:
    return number if unit == "right" else f"{number}%"
