"""Tell the LMS which exam an instructor chose."""

from typing import Any

from sqlalchemy import Connection

from cutline.outbound.gradebook import FULL_MARKS
from cutline.services.access.tokens import new_token
from cutline.services.exams import exams
from cutline.services.lti import placements
from cutline.services.lti.claims import DEEP_LINKING, EXAM_PARAMETER, LTI
from cutline.services.lti.sessions import Session


def response(
    conn: Connection, session: Session, exam_id: str | None, launch_url: str
) -> dict[str, Any]:
    """The claims to sign. With no exam they say that the instructor cancelled."""
    platform, request = session.platform, session.grant.deep_link
    assert request is not None
    links = [_link(conn, session, exam_id, launch_url, request.accept_lineitem)] if exam_id else []
    claims = {
        "iss": platform.client_id,
        "sub": platform.client_id,  # Blackboard requires it
        "aud": platform.issuer,
        "nonce": new_token(),
        f"{LTI}deployment_id": session.grant.deployment_id,
        f"{LTI}message_type": "LtiDeepLinkingResponse",
        f"{LTI}version": "1.3.0",
        f"{DEEP_LINKING}content_items": links,
    }
    return claims if request.data is None else {**claims, f"{DEEP_LINKING}data": request.data}


def _link(
    conn: Connection, session: Session, exam_id: str, launch_url: str, may_be_graded: bool
) -> dict[str, Any]:
    title = placements.offered_title(conn, session.platform, exam_id)
    link: dict[str, Any] = {
        "type": "ltiResourceLink",
        "title": title,
        "url": launch_url,
        "custom": {EXAM_PARAMETER: exam_id},
    }
    # Without a line item Moodle and Blackboard make no grade column, which suits only a pilot.
    if may_be_graded and exams.get(conn, exam_id).levels:
        link["lineItem"] = {"scoreMaximum": FULL_MARKS, "label": title, "resourceId": exam_id}
    return link
