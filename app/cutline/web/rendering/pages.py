"""Render templates."""

import hashlib
import re
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import datetime
from functools import cache, partial
from gettext import NullTranslations
from zoneinfo import ZoneInfo

from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from cutline.items.content.html import with_media_prefix
from cutline.items.item import TITLES
from cutline.items.numbers import NumberFormat, in_format
from cutline.marks import Marks, written
from cutline.paths import STATIC, TEMPLATES
from cutline.services.access.tokens import new_token
from cutline.services.banks.item_views import heading, is_unnamed
from cutline.web.rendering.item_html import direction_of, with_wrapping_formulas
from cutline.web.rendering.quick_templates import QuickEnvironment
from cutline.web.runtime.look import page_look
from cutline.wording import counted

BANK_MEDIA = "/console/banks/media/"

# For times that name no zone. It is no template variable, since imported macros cannot see those.
page_zone = ContextVar("page_zone", default="UTC")


@cache
def _static_url(name: str) -> str:
    """The address changes with the content, so browsers can keep the file for good."""
    return f"/static/{name}?v={hashlib.sha256((STATIC / name).read_bytes()).hexdigest()[:10]}"


def _moment(moment: datetime | None, zone: str | None = None) -> str:
    if moment is None:
        return "–"
    local = moment.astimezone(ZoneInfo(zone or page_zone.get()))
    # Many zones are named only by a number, and "09:00 -05" reads as a span of time.
    name = re.sub(r"^([+-]\d\d)(\d\d)?$", _offset, f"{local:%Z}")
    return f"{local.day} {local:%b %Y, %H:%M} {name}"


def _offset(found: re.Match[str]) -> str:
    return "UTC" + ":".join(filter(None, found.groups()))


def _percent(share: float | None) -> str:
    """Rounding never claims certainty."""
    if share is None:
        return "–"
    if 0.995 <= share < 1:
        return ">99%"
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def _css_string(text: object) -> str:
    escaped = re.sub(r"[^\w ]", lambda sign: f"\\{ord(sign[0]):x} ", str(text))
    return f"'{escaped}'"


def _marks(marks: Marks, number_format: NumberFormat = "point") -> str:
    return in_format(written(marks), number_format)


def _authored(safe_html: str, tag: str = "div") -> Markup:
    """An item's HTML on a page for staff, which wraps and runs as it does for examinees."""
    direction, html = direction_of("ltr", safe_html), Markup(with_wrapping_formulas(safe_html))
    return Markup('<{0} class="rich" dir="{1}">{2}</{0}>').format(tag, direction, html)


def new_environment(translations: NullTranslations) -> Environment:
    environment = QuickEnvironment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        cache_size=-1,  # a plain dict, which takes no lock
        extensions=["jinja2.ext.i18n"],
    )
    environment.policies["ext.i18n.trimmed"] = True
    environment.install_gettext_translations(translations, newstyle=True)  # type: ignore[attr-defined]
    environment.globals["static"] = _static_url
    environment.globals["look"] = page_look.get
    environment.globals["item_types"] = TITLES
    environment.filters["bank_media"] = partial(with_media_prefix, prefix=BANK_MEDIA)
    environment.filters["authored"] = _authored
    environment.globals["new_token"] = new_token
    environment.filters["heading"] = heading
    environment.tests["unnamed"] = is_unnamed
    environment.filters["moment"] = _moment
    environment.filters["marks"] = _marks
    environment.filters["counted"] = counted
    environment.filters["css_string"] = _css_string
    environment.filters["percent"] = _percent
    return environment


templates = new_environment(NullTranslations())


def page(
    template: str,
    /,
    *,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
    **values: object,
) -> HTMLResponse:
    return HTMLResponse(templates.get_template(template).render(values), status, headers)
