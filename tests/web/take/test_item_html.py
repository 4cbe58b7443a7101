import pytest

from cutline.items.content.formulas import with_formulas
from cutline.items.content.html import as_tree
from cutline.web.rendering.item_html import direction_of, with_wrapping_formulas
from tests.support.browsers import PHONE
from tests.support.exams import fixed_exam, start

LONG = r"\(x^6 - 21x^5 + 175x^4 - 735x^3 + 1624x^2 - 1764x + 24\)"
TALL = r"\(\left(\frac{\frac{a}{b}}{\frac{c}{d}}\right)\)"


@pytest.mark.parametrize(
    ("page", "html", "direction"),
    [
        ("rtl", "<math><mi>x</mi></math> ما قيمة", "rtl"),
        ("ltr", "<p><math><mi>x</mi></math>&nbsp;ما قيمة</p>", "rtl"),
        ("rtl", "DNA هو اختصار لماذا؟", "rtl"),
        ("rtl", "He went to school (ذهب)", "ltr"),
        ("ltr", "Read: ذهب الولد إلى المدرسة", "ltr"),
        ("rtl", "<math><mi>x</mi></math>", "auto"),
    ],
)
def test_a_question_takes_its_direction_from_its_words(page, html, direction):
    assert direction_of(page, html) == direction


def test_a_formula_breaks_between_terms_but_not_at_a_sign_or_inside_tall_brackets():
    symbols = "".join(
        f"<m{'i' if s.isalpha() else 'o'}>{s}</m{'i' if s.isalpha() else 'o'}>" for s in "a+b+c=-d"
    )
    (math,) = as_tree(with_wrapping_formulas(f"<math>{symbols}</math>"))
    assert ["".join(term.itertext()) for term in math] == ["a", "+b", "+c", "=-d"]
    bracketed = f"<math><mo>(</mo>{symbols}<mo>)</mo></math>"
    assert with_wrapping_formulas(bracketed) == bracketed


def test_on_a_phone_a_long_formula_is_all_in_view_and_brackets_stretch(api, new_page):
    bank = f"question,A,B,answer\n{TALL} ما قيمة المقدار؟,{LONG},1,A"
    exam = fixed_exam(api, bank, cut_scores=[], delivery={"language": "ar"})
    page = new_page(viewport=PHONE | {"width": 360})
    page.goto(start(api, exam)["url"])
    assert page.evaluate("document.fonts.load('1em \"Cutline Math\"').then((all) => all.length)")
    assert page.locator(".question").get_attribute("dir") == "rtl"
    box, last = (
        page.locator(f".option {each}").first.bounding_box()
        for each in (".rich", "mn:text-is('24')")
    )
    assert box["x"] <= last["x"] <= last["x"] + last["width"] <= box["x"] + box["width"] + 1
    bracket, fraction = (
        page.locator(f".stem {tag}").first.bounding_box() for tag in ("mo", "mfrac")
    )
    assert bracket["height"] > 0.9 * fraction["height"]


def test_no_enclosure_is_left_to_be_drawn_as_long_division_and_an_arrow_has_width():
    stored = with_formulas(r"\(\boxed{7}\cancel{5}\vec{a}\)", print)
    shown = as_tree(with_wrapping_formulas(stored))
    assert shown.xpath("//menclose/@notation") == ["none", "horizontalstrike"]
    assert shown.xpath("//mover/mo/text()") == ["→"]
