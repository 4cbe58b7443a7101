"""Logos as people save them."""

from io import BytesIO

from PIL import Image, ImageDraw

WINE = (122, 31, 61)


def drawing(size=(300, 100), ink=WINE, ground=(0, 0, 0, 0)):
    """An ellipse that touches every edge."""
    picture = Image.new("RGBA", size, ground)
    ImageDraw.Draw(picture).ellipse((0, 0, size[0] - 1, size[1] - 1), ink)
    return picture


def saved(picture=None, kind="PNG", **options):
    file = BytesIO()
    (picture or drawing()).save(file, kind, **options)
    return file.getvalue()
