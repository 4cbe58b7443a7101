import re

from hypothesis import example, given, settings
from hypothesis import strategies as st

from cutline.formats.io.logos import read_logo
from cutline.paths import STATIC
from cutline.services.access import audit
from cutline.services.organisation import looks
from cutline.services.organisation.colours import shades_of
from cutline.services.organisation.looks import Look, OrganisationChanges
from tests.support.databases import on_both_databases
from tests.support.logos import saved
from tests.support.sitting import refused

CSS = dict(re.findall(r"--([\w-]+): (#\w+);", (STATIC / "css/base.css").read_text()))
GROUNDS = [CSS[name] for name in CSS if name in ("paper", "canvas") or name.endswith("-tint")]


def contrast(*colours):
    """As WCAG 2 defines it."""

    def luminance(colour):
        digits = "".join(d * 2 for d in colour[1:]) if len(colour) == 4 else colour[1:]
        total = 0
        for start, weight in ((0, 0.2126), (2, 0.7152), (4, 0.0722)):
            c = int(digits[start : start + 2], 16) / 255
            total += weight * (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4)
        return total

    low, high = sorted(map(luminance, colours))
    return (high + 0.05) / (low + 0.05)


@settings(max_examples=200)
@given(st.binary(min_size=3, max_size=3).map(lambda rgb: f"#{rgb.hex()}"))
@example("#ffffff")
@example("#000000")
@example("#ffff00")
@example("#0000ff")
def test_any_colour_keeps_aa_contrast_in_every_use(colour):
    shades = shades_of(colour)
    for text in (shades.brand, shades.dark):  # white on a button is the same pair, reversed
        assert min(contrast(text, ground) for ground in (*GROUNDS, shades.tint)) >= 4.5
    for name in ("ink", "muted", "success", "warning", "danger", "info"):
        assert contrast(CSS[name], shades.tint) >= 4.5
    for name in ("focus", "control"):
        assert contrast(CSS[name], shades.tint) >= 3


def test_a_colour_that_is_dark_enough_is_used_as_it_is():
    assert shades_of(OrganisationChanges(colour=" 7A1F3D").colour).brand == "#7a1f3d"


@on_both_databases
def test_each_part_of_the_look_changes_alone_and_a_logo_always_has_a_name(hall):
    db, logo = hall.db, read_logo(saved(), "logo.png")
    assert (db.read(looks.get), Look().name) == (Look(), "Cutline")
    assert refused(db.write, looks.set_logo, logo, hall.stamp) == "no_name"
    db.write(looks.save, OrganisationChanges(name="Harbour"), logo, False, hall.stamp)
    for _ in range(2):
        look = db.write(looks.change, OrganisationChanges(colour="#f00"), hall.stamp)
    assert (look.name, look.colour, db.read(looks.logo_files)) == ("Harbour", "#ff0000", logo)
    assert look.logo.within(150, 150) == (150, 50)
    nameless = OrganisationChanges(name=None, colour=None)
    assert refused(db.write, looks.change, nameless, hall.stamp) == "no_name"
    db.write(looks.save, nameless, None, True, hall.stamp)
    assert db.read(looks.get) == Look()
    logged = [entry.detail for entry in db.read(audit.entries, "organisation", None).rows]
    assert logged == ["name, colour", "logo", "colour", "logo", "name"]
