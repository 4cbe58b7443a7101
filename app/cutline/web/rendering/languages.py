"""The examinee's pages in each language. The .po files are read as they are, with no build step."""

from collections.abc import Mapping
from datetime import datetime
from functools import cache, lru_cache, partial
from gettext import GNUTranslations, NullTranslations
from importlib.resources import files
from io import BytesIO
from typing import get_args
from zoneinfo import ZoneInfo

from babel import Locale
from babel.dates import format_date
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from jinja2 import Environment
from markupsafe import Markup

from cutline.items.content.html import with_media_prefix
from cutline.items.types.parted import by_part
from cutline.services.attempts.views import parts_of
from cutline.services.exams.delivery import Language
from cutline.web.rendering.item_html import direction_of, with_wrapping_formulas
from cutline.web.rendering.pages import new_environment
from cutline.web.rendering.parts import filled_with, fit_a_menu, menu_lists, words_around_gaps
from cutline.web.rendering.sound import with_players

LANGUAGES: tuple[Language, ...] = get_args(Language)
SOURCE_LANGUAGE: Language = "en"


def render(language: Language, template: str, values: Mapping[str, object]) -> str:
    return _environment(language).get_template(template).render(values)


def best_language(accepted: str) -> Language:
    """The first language of an Accept-Language header that Cutline has."""
    asked = (part.strip()[:2].lower() for part in accepted.split(","))
    return next((ours for code in asked for ours in LANGUAGES if ours == code), SOURCE_LANGUAGE)


@cache
def _environment(language: Language) -> Environment:
    environment = new_environment(_translations(language))
    direction = Locale(language).text_direction
    environment.globals |= {"language": language, "direction": direction}
    environment.filters |= {
        "day_and_time": partial(_day_and_time, language),
        "day": partial(
            format_date, format="long", locale="en_GB" if language == "en" else language
        ),
        "time_of_day": _time_of_day,
        "rich": _rich,
        "direction": partial(direction_of, direction),
        "spoken": _spoken,
        "parts": parts_of,
        "by_part": by_part,
        "fit_a_menu": fit_a_menu,
        "menu_lists": menu_lists,
        "filled_with": filled_with,
        "with_players": with_players,
        "words_around_gaps": words_around_gaps,
    }
    return environment


def _translations(language: Language) -> NullTranslations:
    if language == SOURCE_LANGUAGE:
        return NullTranslations()
    compiled = BytesIO()
    with (files("cutline") / "locale" / f"{language}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    return GNUTranslations(BytesIO(compiled.getvalue()))


@lru_cache(256)  # a whole cohort asks for the same few
def _day_and_time(language: Language, moment: datetime, zone: str) -> Markup:
    day = format_date(moment.astimezone(ZoneInfo(zone)), "full", locale=language)
    return Markup("{} · {}").format(day, _time_of_day(moment, zone))


def _time_of_day(moment: datetime, zone: str) -> Markup:
    local = moment.astimezone(ZoneInfo(zone))
    return Markup('<bdi dir="ltr">{:%H:%M} ({})</bdi>').format(local, zone.replace("_", " "))


def _rich(html: str | None, media_prefix: str) -> Markup:
    """An item's HTML, which was made safe when it was stored."""
    return Markup(with_media_prefix(with_wrapping_formulas(html or ""), media_prefix))


def _spoken(text: str) -> str:
    """Plain text with its LaTeX unwrapped, so that a screen reader says no backslashes."""
    for delimiter in (r"\(", r"\)", r"\[", r"\]", "\\"):
        text = text.replace(delimiter, " ")
    return " ".join(text.split())
