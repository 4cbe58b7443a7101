"""An item's stored HTML, fitted to the examinee's page."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from lxml import etree

from cutline.items.content.formulas import for_every_browser
from cutline.items.content.html import as_tree

Direction = Literal["ltr", "rtl"]

_DIRECTIONS: dict[str, Direction] = {"L": "ltr", "R": "rtl", "AL": "rtl"}
_FORMULA = re.compile(r"<math\b.*?</math>", re.DOTALL)
_NOT_WORDS = re.compile(r"<(math|code|pre)\b.*?</\1>|<[^>]*>|&#?\w+;", re.DOTALL)
_BREAK_BEFORE = frozenset("+−-±∓×·⋅÷=≠≈≡<>≤≥→⇒⇔∪∩")
_BREAK_AFTER = frozenset(",;")  # unless digits follow, as in 1,000
# A formula with fewer symbols fits any screen, and reads better whole.
_FEWEST_TO_WRAP = 8


@lru_cache(1024)
def direction_of(page: Direction, html: str | None) -> Direction | Literal["auto"]:
    """That of its first word, or the page's if most of its letters run that way.

    A browser's own `dir="auto"` would take a formula's first letter for a word.
    """
    classes = map(unicodedata.bidirectional, _NOT_WORDS.sub("", html or ""))
    letters = [_DIRECTIONS[each] for each in classes if each in _DIRECTIONS]
    if not letters:
        return "auto"
    return page if 2 * letters.count(page) > len(letters) else letters[0]


def with_wrapping_formulas(html: str) -> str:
    """Browsers never break a line of MathML, so a long one is cut into terms that can wrap."""
    if "<math" not in html:
        return html
    return _FORMULA.sub(lambda found: _in_terms(found[0]), for_every_browser(html))


@lru_cache(4096)
def _in_terms(formula: str) -> str:
    math = row = as_tree(formula)[0]
    while len(row) and row[0].tag in ("semantics", "mrow") and _is_all_of(row[0], row):
        row = row[0]
    symbols = list(row)
    if len(symbols) < _FEWEST_TO_WRAP or any(map(_may_stretch, symbols)):
        return formula
    terms = [etree.Element("mrow")]
    for before, symbol in zip([None, *symbols], symbols, strict=False):
        after_operand = before is not None and (before.tag != "mo" or before.text in (*")]}",))
        if after_operand and symbol.tag == "mo" and symbol.text in _BREAK_BEFORE:
            symbol.set("form", "infix")  # at the start of a row it would be spaced as a sign
            terms.append(etree.Element("mrow"))
        elif before is not None and before.text in _BREAK_AFTER and symbol.tag != "mn":
            terms.append(etree.Element("mrow"))
        terms[-1].append(symbol)
    math[:] = terms
    math.set("class", "wraps")
    return etree.tostring(math, encoding="unicode", method="html")


def _is_all_of(child: etree._Element, parent: etree._Element) -> bool:
    return not child.attrib and (len(parent) == 1 or parent.tag == "semantics")


def _may_stretch(symbol: etree._Element) -> bool:
    """A bracket takes its height from the whole of its row, which must then stay one."""
    is_bracket = symbol.tag == "mo" and symbol.text in (*"()[]{}|‖⟨⟩⌊⌋⌈⌉",)
    return is_bracket and symbol.get("stretchy") != "false"
