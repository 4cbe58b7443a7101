"""Turn a logo, however it was saved, into a small PNG that pages, paper and mail can all show.

Only pixels are kept, so nothing active and no metadata reaches anyone.
"""

import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO

from PIL import Image, ImageChops, ImageCms, ImageFilter, ImageOps

from cutline.errors import InvalidInput, TooLarge
from cutline.formats.io.media import SVG, media_of

LARGEST_LOGO = 10 * 2**20
MOST_PIXELS = 50_000_000
DRAWING_SECONDS = 20
WORKING_SIZE = (2400, 2400)
KEPT_SIZE = (1200, 400)  # over 300 dots an inch on a certificate
ICON_SIZE = (64, 64)
DARK_GROUND = "#16262b"
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "AVIF")


@dataclass(frozen=True)
class LogoFiles:
    png: bytes
    icon: bytes
    width: int
    height: int


def read_logo(data: bytes, filename: str) -> LogoFiles:
    """This is slow, so a server calls it in a thread."""
    filename = filename[:100]
    if len(data) > LARGEST_LOGO:
        raise TooLarge(f"{filename} is larger than {LARGEST_LOGO // 2**20} MB.")
    found = media_of(data)
    if found is None or not found.content_type.startswith("image/"):
        raise InvalidInput(
            f"{filename} is not a picture that can be used. Save it as PNG, JPEG, WebP or SVG.",
            code="unknown_media",
        )
    pixels = _drawn(found.data, filename) if found.content_type == SVG else found.data
    picture = _decoded(pixels, filename)
    if _is_light_on_nothing(picture):
        picture = _on_dark_ground(picture.crop(picture.getbbox()))
    else:
        picture = _without_margins(picture, filename)
    picture.thumbnail(KEPT_SIZE, Image.Resampling.LANCZOS)
    return LogoFiles(_png(picture), _png(_icon(picture)), *picture.size)


def _drawn(svg: bytes, filename: str) -> bytes:
    """In a process of its own, because a small drawing can take any time."""
    command = [sys.executable, "-P", "-m", "cutline.formats.io.draw_svg", str(WORKING_SIZE[0])]
    try:
        done = subprocess.run(
            command, input=svg, capture_output=True, check=True, timeout=DRAWING_SECONDS
        )
    except subprocess.SubprocessError:
        raise InvalidInput(f"{filename} could not be drawn. Save it as PNG instead.") from None
    return done.stdout


def _decoded(data: bytes, filename: str) -> Image.Image:
    too_large = TooLarge(
        f"{filename} has more than {MOST_PIXELS // 10**6} million pixels. Save it smaller."
    )
    try:
        picture: Image.Image = Image.open(BytesIO(data), formats=_FORMATS)
        if picture.width * picture.height > MOST_PIXELS:
            raise too_large
        picture.draft(None, WORKING_SIZE)
        ImageOps.exif_transpose(picture, in_place=True)
        picture = _in_screen_colours(picture)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError):
        raise InvalidInput(f"{filename} is damaged or cut short. Save it again.") from None
    picture.thumbnail(WORKING_SIZE)
    picture.info.clear()
    return picture


def _in_screen_colours(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # 16-bit grey, which a plain conversion turns white
        picture = picture.point(lambda value: value / 257).convert("L")
    profile = picture.info.get("icc_profile")
    if profile and picture.mode in ("CMYK", "RGB", "RGBA"):
        mode, screen = "RGBA" if picture.mode == "RGBA" else "RGB", ImageCms.createProfile("sRGB")
        with suppress(ImageCms.PyCMSError):  # browsers too pass over a profile that is unreadable
            converted = ImageCms.profileToProfile(
                picture, BytesIO(profile), screen, outputMode=mode
            )
            picture = converted or picture
    return picture.convert("RGBA")


def _is_light_on_nothing(picture: Image.Image) -> bool:
    """Whether it was made for a dark ground: most of its outline would vanish on white."""
    solid = picture.getchannel("A").point(lambda alpha: 255 * (alpha > 127))
    outline = ImageChops.subtract(solid, solid.filter(ImageFilter.MinFilter(3)))
    greys = picture.convert("L").histogram(outline)
    return 2 * sum(greys[230:]) > sum(greys)


def _on_dark_ground(picture: Image.Image) -> Image.Image:
    margin = max(1, min(picture.size) // 5)
    size = (picture.width + 2 * margin, picture.height + 2 * margin)
    ground = Image.new("RGBA", size, DARK_GROUND)
    ground.alpha_composite(picture, (margin, margin))
    return ground


def _without_margins(picture: Image.Image, filename: str) -> Image.Image:
    """A logo is often saved in the middle of a whole page."""
    on_white = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    inked = on_white.convert("L").point(lambda grey: 255 * (grey < 248)).getbbox()
    if inked is None:
        raise InvalidInput(
            f"{filename} shows nothing. If it links to other pictures, save it as PNG instead."
        )
    return picture.crop(inked)


def _icon(picture: Image.Image) -> Image.Image:
    small, icon = picture.copy(), Image.new("RGBA", ICON_SIZE)
    small.thumbnail(ICON_SIZE, Image.Resampling.LANCZOS)
    icon.paste(small, ((icon.width - small.width) // 2, (icon.height - small.height) // 2))
    return icon


def _png(picture: Image.Image) -> bytes:
    file = BytesIO()
    picture.save(file, "PNG")
    return file.getvalue()
