from io import BytesIO

import pytest
import xlsxwriter

from cutline.errors import InvalidInput, TooLarge
from cutline.formats.io import limits
from cutline.formats.io.media import media_of
from cutline.formats.io.write_table import xlsx_chunks


def test_a_zipped_table_brings_its_pictures_and_sounds(bank, zipped):
    rows = [["question", "answer", "media", "alt"], ["See", "x", "cat.png", "A cat"]]
    rows += [["Hear", "y", "../../sounds/mew.mp3"], ["Lost", "z", "dog.png"]]
    files = {"my/bank.xlsx": b"".join(xlsx_chunks(rows)), "my/README.txt": "Notes"}
    found = bank(zipped(files | {"my/img/cat.png": b"\x89PNG", "sounds/mew.mp3": b"ID3"}))
    assert [item.text for item in found.items] == [
        "See\nA cat",
        "Hear\n[audio]",
        "Lost\n[missing image]",
    ]
    assert {media.content_type for media in found.media.values()} == {"image/png", "audio/mpeg"}
    assert "dog.png" in found.warnings[0]


def test_a_picture_a_recording_and_a_video_may_each_have_a_column(bank, zipped):
    table = "question,answer,Image,Audio,Video\nBoth,x,a.png,a.mp3,\nWatch,y,,,a.webm"
    files = {"a.png": b"\x89PNG", "a.mp3": b"ID3", "a.webm": b"\x1a\x45\xdf\xa3"}
    found = bank(zipped(files | {"bank.csv": table}))
    assert [item.text for item in found.items] == ["Both\n[image]\n[audio]", "Watch\n[video]"]
    assert not found.warnings


def test_an_svg_keeps_its_shapes_and_loses_all_that_runs_or_fetches():
    drawing = media_of(
        b'<!DOCTYPE svg [<!ENTITY ns "x">]><svg xmlns="&ns;" onload="bad()" viewBox="0 0 9 9" '
        b'xmlns:l="http://www.w3.org/1999/xlink"><title>bad.svg</title><script>bad()</script>'
        b'<a l:href="javascript:bad()"><circle r="4" fill="url(//bad)"/></a><use l:href="#c"/>'
        b'<style>@import "bad";</style><foreignObject>bad</foreignObject><set to="bad"/></svg>'
    )
    assert b"bad" not in drawing.data
    assert b'<circle r="4"/>' in drawing.data and b'<use href="#c"/>' in drawing.data
    assert media_of(drawing.data) == drawing


def test_a_file_is_media_by_its_content_alone():
    assert media_of(b"<html><script>x()</script></html>") is None


def test_xml_entities_are_never_resolved(bank, tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    with pytest.raises(InvalidInput, match="entities"):
        bank(f'<!DOCTYPE quiz [<!ENTITY x SYSTEM "{secret.as_uri()}">]><quiz>&x;</quiz>')


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"question,answer\n", "no items"),
        (b"Dear colleague\nhello", "no columns"),
        (bytes(range(256)) * 4, "cannot be read as text"),
        (b"PK\3\4 cut short", "damaged"),
        (b"<quiz><question>", "not well-formed"),
        (b"<quiz>" + b"<a>" * 200 + b"</a>" * 200 + b"</quiz>", "deep"),
        (b"<?xml version='1.0'?><manifest/>", "whole package"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(bank, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        bank(content)


def test_a_zip_in_a_zip_is_not_opened(bank, zipped):
    with pytest.raises(InvalidInput, match=r"inner\.zip"):
        bank(zipped({"inner.zip": zipped({"a.gift": "Q {T}"})}))


def test_too_many_items_are_refused(bank):
    for content in ("question,answer\n" + "q,1\n" * 50_001, "Q {T}\n\n" * 50_001):
        with pytest.raises(TooLarge, match="50,000 items"):
            bank(content)


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "MAX_ZIP_ENTRIES", "MAX_UPLOAD_BYTES"])
def test_a_zip_past_a_limit_is_refused(bank, zipped, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(TooLarge):
        bank(zipped({"a.gift": "Q {T}", "filler": bytes(2 * limits.MEGABYTE)}))


def test_one_cell_in_a_sheets_far_corner_is_refused_before_it_takes_the_memory(bank):
    file = BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write(0, 0, "question")
        sheet.write(5000, 16_000, "stray")
    with pytest.raises(TooLarge, match="cells"):
        bank(file.getvalue())
