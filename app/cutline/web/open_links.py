"""An exam's open link, as staff hand it out."""

from fastapi import Request
from markupsafe import Markup
from pydantic import BaseModel, Field

from cutline.services.exams.exams import Exam
from cutline.web.context import site_url

_FRAME = Markup(
    '<iframe src="{url}" title="{title}" allow="autoplay; fullscreen" '
    'style="width: 100%; height: 800px; max-height: 90vh; border: 0"></iframe>'
)


class OpenLink(BaseModel):
    url: str | None = Field(description="Null while the link is off.")
    snippet: str | None = Field(description="HTML to paste. Null unless a site may frame the link.")
    joined_today: int = Field(description="In the last 24 hours.")
    joins_per_day: int = Field(description="The limit in force.")


def open_link_of(request: Request, exam: Exam, joined_today: int) -> OpenLink:
    delivery = exam.delivery
    url = f"{site_url(request)}/open/{exam.open_token}" if delivery.has_open_link else None
    snippet = _FRAME.format(url=url, title=exam.title) if url and delivery.frame_origins else None
    return OpenLink(
        url=url,
        snippet=snippet and str(snippet),
        joined_today=joined_today,
        joins_per_day=delivery.join_limit,
    )
