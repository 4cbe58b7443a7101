"""LTI Assignment and Grade Services: find a link's grade column, and put a score in it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import httpx
from pydantic import BaseModel, ConfigDict, Field

from cutline.outbound.client import Refused, WebAddress, describe, origin_of
from cutline.outbound.guard import CallFailed
from cutline.outbound.lms import Credentials, Lms, read_reply

_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/"
SCORE, READ_RESULTS = f"{_SCOPE}score", f"{_SCOPE}result.readonly"
LINE_ITEMS, READ_LINE_ITEMS = f"{_SCOPE}lineitem", f"{_SCOPE}lineitem.readonly"
SCOPES = (SCORE, READ_RESULTS, LINE_ITEMS, READ_LINE_ITEMS)

FULL_MARKS = 100
MOST_PAGES = 20
_TYPE = "application/vnd.ims.lis.{}+json".format
_CANVAS_SUBMISSION = "https://canvas.instructure.com/lti/submission"
_ADVICE = {
    400: "The person may not be a student in the course, or the LMS may hold a newer grade.",
    403: "The person may have left the course.",
    404: "The person, the course or the grade column may have been deleted.",
    409: "It holds a grade that is as new or newer. Send this one again to replace that.",
    422: "The person may be no student, the assignment unpublished or the course over.",
}
# The same request would get the same answer. A 403 or 404 may come from a rate limit or a proxy.
_FINAL = (400, 409, 422)


class Score(BaseModel):
    user_id: str
    grade: float | None  # None takes the grade away
    comment: str | None
    submitted_at: datetime | None
    new_submission: bool
    timestamp: datetime


class _LineItem(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: WebAddress
    link_id: str | None = Field(None, alias="resourceLinkId")


class _Result(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    user_id: str = Field(alias="userId")
    score: float | None = Field(None, alias="resultScore")
    maximum: float | None = Field(None, alias="resultMaximum")


@dataclass(frozen=True)
class Gradebook:
    lms: Lms
    credentials: Credentials
    scopes: Sequence[str]  # those that the launch offered
    now: datetime

    async def find_line_item(self, container: str, link_id: str, label: str) -> str:
        """The link's column, made if it has none, as a plain link in Brightspace may not."""
        if existing := await self._existing_line_item(container, link_id):
            return existing
        if LINE_ITEMS not in self.scopes:
            raise CallFailed(
                "The link has no grade column, and the LMS does not let Cutline add one."
            )
        column = {"label": label, "scoreMaximum": FULL_MARKS, "resourceLinkId": link_id}
        headers = dict.fromkeys(("Content-Type", "Accept"), _TYPE("v2.lineitem"))
        request = httpx.Request("POST", container, json=column, headers=headers)
        return read_reply(await self._send(request, LINE_ITEMS), _LineItem, "a grade column").id

    async def put_score(self, line_item: str, score: Score) -> None:
        reply = await self._post_score(line_item, score)
        if reply.status_code == 422 and score.new_submission:
            # Canvas counts attempts too. When its count is used up it still takes the grade alone.
            alone = score.model_copy(update={"new_submission": False})
            reply = await self._post_score(line_item, alone)
        status = reply.status_code
        # Moodle refuses a repeat, which is what follows when its first answer was lost.
        if reply.is_success or (status == 409 and await self._holds(line_item, score)):
            return
        message = f"The LMS answered {describe(reply)}. {_ADVICE.get(status, '')}".strip()
        raise Refused(message, reply, final=status in _FINAL)

    async def _existing_line_item(self, container: str, link_id: str) -> str | None:
        url = httpx.URL(container).copy_add_param("resource_link_id", link_id)
        for _ in range(MOST_PAGES):
            request = httpx.Request("GET", url, headers={"Accept": _TYPE("v2.lineitemcontainer")})
            # Moodle wants the read-only scope even beside the full one.
            reply = await self._send(request, LINE_ITEMS, READ_LINE_ITEMS)
            for item in read_reply(reply, list[_LineItem], "its grade columns"):
                if item.link_id == link_id:
                    return item.id
            if "next" not in reply.links:
                return None
            url = url.join(reply.links["next"]["url"])
            if origin_of(str(url)) != origin_of(container):  # the token would go with it
                break
        raise CallFailed("Cutline could not reach the end of the LMS's list of grade columns.")

    async def _post_score(self, line_item: str, score: Score) -> httpx.Response:
        headers = {"Content-Type": _TYPE("v1.score")}
        url = _below(line_item, "scores")
        return await self._send(
            httpx.Request("POST", url, json=_wire(score), headers=headers), SCORE
        )

    async def _holds(self, line_item: str, score: Score) -> bool:
        if READ_RESULTS not in self.scopes:
            return False
        url = _below(line_item, "results").copy_add_param("user_id", score.user_id)
        request = httpx.Request("GET", url, headers={"Accept": _TYPE("v2.resultcontainer")})
        results = read_reply(await self._send(request, READ_RESULTS), list[_Result], "the grade")
        held = next((each for each in results if each.user_id == score.user_id), None)
        if held is None or held.score is None or score.grade is None:
            return score.grade is None and (held is None or held.score is None)
        return math.isclose(
            held.score / (held.maximum or 1) * FULL_MARKS, score.grade, abs_tol=0.01
        )

    async def _send(self, request: httpx.Request, *wanted: str) -> httpx.Response:
        scope = " ".join(each for each in wanted if each in self.scopes)
        return await self.lms.send(request, self.credentials, scope, self.now)


def _below(line_item: str, service: str) -> httpx.URL:
    """Moodle's line items end in a query, which must stay at the end."""
    path, mark, query = line_item.partition("?")
    return httpx.URL(f"{path.rstrip('/')}/{service}{mark}{query}")


def _wire(score: Score) -> dict[str, Any]:
    body: dict[str, Any] = {
        "userId": score.user_id,
        "timestamp": _instant(score.timestamp),
        "scoreMaximum": FULL_MARKS,
        "activityProgress": "Initialized",
        "gradingProgress": "NotReady",
    }
    if score.grade is not None:
        body.update(
            scoreGiven=score.grade, activityProgress="Completed", gradingProgress="FullyGraded"
        )
    if score.comment:
        body["comment"] = score.comment
    if score.submitted_at:  # so that a grade which was held up does not count as late
        body["submission"] = {"submittedAt": _instant(score.submitted_at)}
    if not score.new_submission:
        body[_CANVAS_SUBMISSION] = {"new_submission": False}
    return body


def _instant(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")
