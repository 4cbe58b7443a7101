import csv
import zipfile
from fractions import Fraction
from hashlib import sha256
from io import BytesIO, StringIO

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from cutline.errors import InvalidInput
from cutline.formats.banks import parts, typed_keys, validate
from cutline.formats.banks.credit import Credit
from cutline.formats.banks.export import bank_template, export_bank
from cutline.formats.banks.read import Media, read_bank
from cutline.formats.banks.table.item_fields import _Form, fields_of, item_from_fields
from cutline.formats.io.cells import read_grids
from cutline.formats.io.write_table import csv_chunks, xlsx_chunks
from cutline.items.item import TITLES
from cutline.items.score import NOTHING, WHOLE
from cutline.items.types.gaps import placeholder, with_gaps
from tests.support.qti import faults_in

PICTURE, SOUND = (sha256(data).hexdigest() for data in (b"GIF89a", b"ID3"))
MEDIA = {PICTURE: Media("image/gif", b"GIF89a"), SOUND: Media("audio/mpeg", b"ID3")}

WORDS = [
    *"=+-@'\",;|\\*<&AB12 \n\t\xa0",
    "word",
    "é",
    "中文",
    "عربي",
    "TRUE",
    "  ",
    "_x000D_",
    "$5",
]
MARKUP = [
    "<b>x</b>", "<p>", '<div style="color:red">', "<pre>\n a", "<br>", "<ul><li>", "&lt;", "`a`",
    r"\(\frac{1}{2}\)", "$$x<1$$", "<math><mi>y</mi></math>", "<table><tr><td>1",
    "<u>", "<ol>", "<dl><dt>", "<li>", "<blockquote>", '<span dir="rtl" lang="ar">', "<figure>",
    '<table border="1"><caption><p>c</caption><tr></tr><tfoot><tr><th>', "<a>", "<table></table>",
    f'<img src="media/{PICTURE}" alt="a &quot;b">', f'<audio src="media/{SOUND}"></audio>',
]  # fmt: skip
plain = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map("".join).filter(str.strip)
rich = st.lists(st.sampled_from(WORDS + MARKUP), min_size=1, max_size=5).map("".join)
flag = st.sampled_from(["yes", "no"])
MARKINGS = [
    {"type": st.just(kind), "A": rich, "B": rich, "D": rich, "shuffle": flag, "answer": answers}
    for kind, answers in [
        ("choice", st.sampled_from(["A", "D", "A|B"])),
        ("multiple", st.sampled_from(["B", "A,D"])),
    ]
] + [
    {"type": st.just("text"), "answer": plain, "case_sensitive": flag, "wildcards": flag},
    {
        "type": st.just("number"),
        "answer": st.sampled_from(["-3", "1e-30|2 ± 5%", "-2 to -1|0.1 ± 0.01", "1 < x ≤ 2|x < 0"]),
    },
]
OPTIONAL = {
    "marks": st.sampled_from(["2", "0.125", "1/3"]),
    "format": st.sampled_from(["text", "html", "markdown"]),
    "level": st.sampled_from(["B1.2", "A2+", "Year 3", "4"]),
    "difficulty": st.sampled_from(["easy", "0.35"]),
    **dict.fromkeys(("passage", "feedback"), rich),
    **dict.fromkeys(("item", "topic", "testlet", "dimension", "enemies"), plain),
}
forms = st.one_of(
    st.fixed_dictionaries({"question": rich, **marking}, optional=OPTIONAL) for marking in MARKINGS
)


@settings(max_examples=80)
@given(forms)
def test_export_then_import_gives_the_same_item(fields):
    try:
        item = item_from_fields(fields)
    except InvalidInput:
        reject()
    assert item_from_fields(fields_of(item)) == item
    for kind in ("csv", "xlsx", "qti"):
        found = read_bank(export_bank([item], MEDIA, kind).data, "export")
        assert found.items == [item]
        assert found.media == {digest: MEDIA[digest] for digest in item.media}
    assert faults_in(export_bank([item], MEDIA, "qti").data) == []


SIGNS = [*"{}*|\\=%,;\n", "{{", "}}", "->", "→", "&#123;", "; weight = 2", "a", "b", "1", " "]
awkward = st.lists(
    st.sampled_from(SIGNS + MARKUP[:2] + MARKUP[8:10] + MARKUP[-2:]), min_size=1, max_size=4
).map("".join)


@settings(max_examples=60)
@given(st.lists(awkward, min_size=6, max_size=6, unique=True), st.sampled_from(["text", "html"]))
def test_no_text_in_a_gap_or_a_pair_is_taken_for_notation(texts, markup):
    reading, half = _Form(""), Fraction(1, 2)
    a, b, c, d, e, f = (reading.html(text, markup) for text in texts)
    options = [Credit(a, WHOLE, d), Credit(b, half, e), Credit(c, NOTHING)]
    try:
        chosen = validate.weighted_choices(reading, options, multiple=False, shuffle=False)
        typed = typed_keys.texts(texts[:2], credits=[Credit(texts[2], half, f)])
        gaps = parts.gaps([parts.Gap(chosen, half), parts.Gap(typed)])
        text = with_gaps(reading.html(f"{placeholder(1)}{texts[3]}{placeholder(2)}", markup))
        pairs = [parts.Pair(d, [a], half, options[:2]), parts.Pair(e, [b, c])]
        items = [
            validate.item("g", text, gaps | {"penalty": half, "counts_once": True}),
            validate.item("m", "Q", parts.matching(reading, pairs, [f]) | {"all_or_nothing": True}),
            validate.item("o", "Q", parts.ordering([a, b, c], "pairs", [2, 0, 1])),
            validate.item("c", "Q", chosen),
            validate.item("t", "Q", typed),
        ]
    except InvalidInput:
        reject()
    for item in items:
        assert item_from_fields(fields_of(item)) == item
    for kind in ("csv", "qti"):
        assert read_bank(data := export_bank(items, MEDIA, kind).data, "export").items == items
    assert faults_in(data) == []


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_calibrated_bank_is_exported_with_its_parameters(bank, kind):
    first = bank("question,A,B,answer,irt_a,irt_b\nq,x,y,A,1.5,-0.25\nr,x,y,B,0.5,1\n")
    again = bank(export_bank(first.items, {}, kind, first.calibration).data)
    assert again.calibration == first.calibration is not None


@pytest.mark.parametrize("kind", ["csv", "xlsx", "qti"])
def test_the_template_imports_cleanly(bank, kind):
    found = bank(bank_template(kind).data)
    assert {item.type for item in found.items} == set(TITLES)
    assert not found.skipped and not found.warnings


def test_a_form_shows_a_formula_as_latex():
    item = item_from_fields({"question": r"**Solve** $x^2$", "answer": "1", "format": "markdown"})
    assert fields_of(item)["question"] == r"<strong>Solve</strong> \(x^2\)"


def test_text_never_runs_as_a_formula_and_comes_back_unchanged():
    texts = ["=1+1", "+a", "-b", "@c", "'=d", "'e", "007"]
    as_csv, as_xlsx = (b"".join(chunks([[*texts, -2]])) for chunks in (csv_chunks, xlsx_chunks))
    written = next(csv.reader(StringIO(as_csv.decode())))
    assert written == ["'=1+1", "'+a", "'-b", "'@c", "''=d", "'e", "007", "-2"]
    assert b"<f>" not in zipfile.ZipFile(BytesIO(as_xlsx)).read("xl/worksheets/sheet1.xml")
    for data in (as_csv, as_xlsx):
        assert read_grids(data, "file", [])[0].rows == [(1, [*texts, "-2"])]


def test_csv_is_written_before_all_its_rows_are_made():
    rows = iter([["x" * 1000]] * 1000)
    next(csv_chunks(rows))
    assert len(list(rows)) > 900
