"""Declare a route's errors for the OpenAPI description."""

from http import HTTPStatus
from typing import Any

from cutline.web.problems import PROBLEM_TYPE, Problem

_ANY_CALL = (400, 401, 403, 413, 422, 503)


def refusals(*statuses: int, conflicts: str = "") -> dict[int | str, dict[str, Any]]:
    """The errors that any call can meet, `statuses`, and a 409 with the codes in `conflicts`."""
    descriptions = {status: HTTPStatus(status).phrase for status in (*_ANY_CALL, *statuses)}
    if conflicts:
        descriptions[409] = f"Conflict, with one of these codes: {conflicts}"
    content = {PROBLEM_TYPE: {"schema": Problem.model_json_schema()}}
    return {
        status: {"description": description, "content": content}
        for status, description in sorted(descriptions.items())
    }
