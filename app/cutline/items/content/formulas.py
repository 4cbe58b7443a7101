"""LaTeX in an item's text becomes MathML, which browsers show with no script."""

import re
from collections.abc import Callable
from functools import lru_cache
from html import unescape

from math_core import LatexError, LatexToMathML

from cutline.items.content.html import as_tree, escape, sanitise
from cutline.items.content.plain import text_of

# A body stops at the next opener, so unclosed delimiters cost linear time.
_FORMULA = re.compile(
    r"<(code|pre|math)\b.*?</\1>|<[^>]*>"
    r"|\\\((?P<inline>(?:[^<\\]|<br>|\\[^()<])++)\\\)"
    r"|\\\[(?P<block>(?:[^<\\]|<br>|\\[^\[\]<])++)\\\]"
    r"|\$\$(?P<dollars>(?:[^<$\\]|<br>|\\[^<])++)\$\$",
    re.DOTALL,
)
_LATEX = re.compile(r"\\[(\[](?:[^\\]|\\[^()\[\]])++\\[)\]]")
_CONVERTED = re.compile(r"<math\b.*?</math>", re.DOTALL)
_CONVERTER = LatexToMathML(annotation=True, fancy_error=False, allow_unreliable_rendering=True)
_LONGEST = 4000

# Chromium draws no <menclose>, so its commonest notations are redrawn with styles.
_NOTATIONS = {
    "box": "border:1px solid;padding:0.2em",
    "roundedbox": "border:1px solid;padding:0.2em",
    "circle": "border:1px solid;padding:0.2em",
    "top": "border-top:1px solid",
    "bottom": "border-bottom:1px solid",
    "longdiv": "border-top:1px solid;border-left:1px solid",
    "updiagonalstrike": "text-decoration:line-through",
    "downdiagonalstrike": "text-decoration:line-through",
    "horizontalstrike": "text-decoration:line-through",
}
_ENCLOSURE = re.compile(r'<menclose notation="([a-z]+)[a-z ]*">')
_RESPELLED = {
    # Firefox and Safari draw an enclosure with no notation as long division.
    '<menclose style="border': '<menclose notation="none" style="border',
    # Firefox draws no line through text in a formula.
    '<menclose style="text-dec': '<menclose notation="horizontalstrike" style="text-dec',
    # Safari puts a combining arrow to the left of its letter.
    '<mo stretchy="false">\u20d7</mo>': '<mo stretchy="false" mathsize="65%">→</mo>',
}


def with_formulas(html: str, warn: Callable[[str], None]) -> str:
    r"""Convert `\(…\)`, `\[…\]` and `$$…$$` in safe HTML, except in code."""

    def convert(found: re.Match[str]) -> str:
        body = found["inline"] or found["block"] or found["dollars"]
        if body is None:
            return found[0]
        latex = " ".join(unescape(body.replace("<br>", " ")).split())
        mathml = _mathml(latex, block=not found["inline"])
        if mathml is None:
            warn("A formula is not LaTeX that Cutline knows, and is shown as typed")
        return mathml or found[0]

    if "\\" in html or "$$" in html:
        html = _FORMULA.sub(convert, html)
    return _ENCLOSURE.sub(_drawn, html) if "<menclose" in html else html


def for_every_browser(html: str) -> str:
    """Respell what some browser draws wrongly. Stored items never change, so it is done on show."""
    for stored, shown in _RESPELLED.items():
        html = html.replace(stored, shown)
    return html


def excerpt(text: str, length: int = 160) -> str:
    """The start of an item's plain text as HTML. A formula is shown whole or not at all."""
    cut = length
    for found in _LATEX.finditer(text[: length + _LONGEST]):
        if found.start() < cut < found.end():
            cut = found.end()
    html = for_every_browser(with_formulas(escape(text[:cut]), lambda _: None))
    return html if cut >= len(text) else f"{html}…"


def with_latex(html: str) -> str:
    """Put converted formulas back as LaTeX, for a person to edit, where nothing is lost by it."""
    if "<math" not in html:
        return html

    def source(found: re.Match[str]) -> str:
        has_latex = as_tree(found[0]).find("math/semantics/annotation") is not None
        return escape(text_of(found[0])) if has_latex else found[0]

    editable = _CONVERTED.sub(source, html)
    return editable if with_formulas(editable, lambda _: None) == html else html


def _drawn(found: re.Match[str]) -> str:
    return f'<menclose style="{_NOTATIONS[found[1]]}">' if found[1] in _NOTATIONS else found[0]


@lru_cache(maxsize=1024)
def _mathml(latex: str, *, block: bool) -> str | None:
    if not 0 < len(latex) <= _LONGEST:
        return None
    try:
        return sanitise(_CONVERTER.convert_with_local_state(latex, displaystyle=block))
    except LatexError:
        return None
