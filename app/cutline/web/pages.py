"""Render templates."""

import hashlib
from collections.abc import Mapping
from functools import cache
from gettext import NullTranslations

from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cutline.paths import STATIC, TEMPLATES


@cache
def _static_url(name: str) -> str:
    """The address changes with the content, so browsers can keep the file for good."""
    return f"/static/{name}?v={hashlib.sha256((STATIC / name).read_bytes()).hexdigest()[:10]}"


def new_environment(translations: NullTranslations) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        extensions=["jinja2.ext.i18n"],
    )
    environment.policies["ext.i18n.trimmed"] = True
    environment.install_gettext_translations(translations, newstyle=True)  # type: ignore[attr-defined]
    environment.globals["static"] = _static_url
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
