from io import BytesIO

import pytest
from PIL import Image

from cutline.formats.io import logos
from cutline.formats.io.logos import read_logo
from tests.support.logos import WINE, drawing, saved
from tests.support.sitting import refusing

ON_WHITE = drawing(ground="white").convert("RGB")


def read(data):
    return Image.open(BytesIO(read_logo(data, "logo").png))


def centre(picture):
    return picture.getpixel((picture.width // 2, picture.height // 2))[:3]


def on_a_page():
    page = Image.new("RGB", (600, 850), "white")
    page.paste(ON_WHITE, (40, 500))
    return page


def turned():
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "A Photographer"
    return saved(ON_WHITE.rotate(90, expand=True), "JPEG", exif=exif, quality=95)


SAVED = {
    "transparent": saved,
    "palette": lambda: saved(drawing().quantize()),
    "webp": lambda: saved(kind="WEBP", lossless=True),
    "gif": lambda: saved(kind="GIF"),
    "progressive": lambda: saved(ON_WHITE, "JPEG", progressive=True),
    "cmyk": lambda: saved(ON_WHITE.convert("CMYK"), "JPEG"),
    "turned by a phone": turned,
    "on a whole page": lambda: saved(on_a_page()),
    "with a script after it": lambda: saved() + b"<script>alert(1)</script>",
}


@pytest.mark.parametrize("way", SAVED)
def test_a_logo_is_the_same_however_it_was_saved_and_keeps_only_its_pixels(way):
    picture = read(SAVED[way]())
    assert (picture.format, picture.size, picture.info) == ("PNG", (300, 100), {})
    assert centre(picture) == pytest.approx(WINE, abs=4)


def test_sixteen_bit_grey_keeps_its_shade():
    assert centre(read(saved(Image.new("I;16", (30, 10), 100 * 257)))) == (100, 100, 100)


@pytest.mark.parametrize(("size", "kept"), [((3000, 100), (1200, 40)), ((100, 800), (50, 400))])
def test_a_wide_or_tall_logo_keeps_its_shape_and_its_icon_is_square(size, kept):
    files = read_logo(saved(drawing(size)), "logo.png")
    assert (files.width, files.height) == kept
    assert Image.open(BytesIO(files.icon)).size == (64, 64)


def test_only_a_logo_that_would_vanish_on_white_gets_a_dark_ground():
    white = read(saved(drawing(ink="white")))
    assert (white.getpixel((0, 0)), centre(white)) == ((22, 38, 43, 255), (255, 255, 255))
    assert read(saved()).getpixel((0, 0))[3] == 0


def test_an_svg_is_drawn_without_anything_that_it_links_to(tmp_path):
    (tmp_path / "private.png").write_bytes(saved(drawing(ink="lime")))
    svg = f"""<svg width="30mm" height="10mm" viewBox="0 0 30 10" onload="alert(1)">
      <style>.a {{ fill: rgb{WINE} }}</style><script>alert(1)</script>
      <rect class="a" width="30" height="10"/>
      <image href="{tmp_path}/private.png" width="30" height="10"/></svg>"""
    picture = read(svg.encode())
    assert (picture.size, centre(picture)) == (pytest.approx((1200, 400), rel=0.01), WINE)


@pytest.mark.parametrize(
    ("data", "code", "words"),
    [
        (b"", "unknown_media", "not a picture"),
        (b"ID3 a song", "unknown_media", "not a picture"),
        (saved()[:200], "invalid_input", "cut short"),
        (saved(Image.new("RGBA", (9, 9))), "invalid_input", "shows nothing"),
        (saved(Image.new("1", (8000, 8000))), "too_large", "million pixels"),
    ],
    ids=["empty", "sound", "cut", "blank", "vast"],
)
def test_a_file_that_is_no_logo_is_refused_with_its_cause(data, code, words):
    with refusing(code, words):
        read_logo(data, "logo.png")


def test_a_file_over_the_limit_is_refused():
    with refusing("too_large", "10 MB"):
        read_logo(saved() + bytes(logos.LARGEST_LOGO), "logo.png")
