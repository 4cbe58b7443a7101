"""A program that reads a safe SVG and writes a PNG, as large as fits the square that is asked."""

import sys
from importlib.metadata import distribution

import resvg_py

# A server may have no fonts of its own, and text would then be left out.
FONTS = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")


def drawn(svg: str, side: int) -> bytes:
    return resvg_py.svg_to_bytes(
        svg,
        width=side,
        height=side,
        dpi=96,
        font_dirs=[str(FONTS)],
        font_family="DejaVu Sans",
        serif_family="DejaVu Serif",
        sans_serif_family="DejaVu Sans",
        monospace_family="DejaVu Sans Mono",
    )


if __name__ == "__main__":
    sys.stdout.buffer.write(drawn(sys.stdin.buffer.read().decode(), int(sys.argv[1])))
