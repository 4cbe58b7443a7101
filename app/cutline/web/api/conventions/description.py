"""The OpenAPI description, and the page that shows it."""

from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles

from cutline.web.api.conventions.idempotency import HEADER, LONGEST_KEY
from cutline.web.rendering.pages import page
from cutline.web.rendering.problems import Problem
from cutline.web.runtime.headers import content_policy

INTRODUCTION = """
Cutline decides which level a person is at, in as few questions as the evidence allows.

## From nothing to a result

1. Make a key in the console (Settings, API keys) or with `cutline key create NAME`, and send it as
   `Authorization: Bearer KEY`.
2. Find an exam with `GET /exams`, or make one. `POST /banks` takes a file of questions, and
   `POST /exams` with its `bank_id` publishes a fixed exam. For an adaptive exam, first send a
   pilot's answers to `POST /banks/{bank_id}/calibrations`, and give the `calibration_id` instead.
3. `POST /exams/{exam_id}/attempts` with your identifier for the person.
4. Send their browser to the attempt's `url`, or show that in a frame. With `"start": false` they
   see a start page first, and no clock runs until they begin. To draw the questions yourself, show
   `step` and send each answer to `PUT /attempts/{attempt_id}/steps/{number}`.
5. Take the result from a webhook, from `GET /attempts/{attempt_id}`, or by polling
   `GET /attempts?finished_since=...`. Never trust a browser's word for it.

## Keys

| Scope | Allows |
|---|---|
| `deliver` | Starting and answering attempts. It never sees an answer key. |
| `results` | Reading attempts and results. It never sees an answer key or an attempt's link. |
| `manage` | Banks, calibrations, exams, staff actions and integrations. |
| `metrics` | `GET /metrics` only. |

A key lists the origins (such as `https://lms.example.org`) that may frame the attempts that it
starts, and that a `return_url` may lead to. `GET /key` shows them. Keep keys on your server.

## Conventions

Errors are RFC 9457 problem documents: `code` is stable and `detail` is for people. After a 503,
send the same request again. Lists give `data` and a `next_cursor` to pass back as `cursor`.
Any POST takes an `Idempotency-Key`.
"""

_IDEMPOTENCY_KEY = {
    "name": HEADER,
    "in": "header",
    "description": "Any unique text. For a day, a retry with the same one gets the first reply and "
    "creates nothing. With a different request it gets 422 `idempotency_key_reused`. If the reply "
    "named someone who has since been erased, a retry gets 409 `reply_erased`.",
    "schema": {"type": "string", "maxLength": LONGEST_KEY},
}


def add_description(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        return app.openapi_schema or _completed(generate())

    app.description = INTRODUCTION
    app.openapi = openapi  # type: ignore[method-assign]
    app.mount("/docs/assets", StaticFiles(directory=str(files("fastapi_offline") / "static")))

    @app.get("/docs", include_in_schema=False)
    async def interactive_page() -> Response:
        # Swagger UI's style sheet carries its icons as data URLs.
        policy = f"{content_policy()}; img-src 'self' data:"
        return page("api.html", headers={"Content-Security-Policy": policy})

    @app.get("/api/v1/openapi.json", include_in_schema=False)
    async def beside_the_routes() -> Response:
        return RedirectResponse("/openapi.json")


def _completed(description: dict[str, Any]) -> dict[str, Any]:
    """Add what holds for every route."""
    description["components"]["schemas"]["Problem"] = Problem.model_json_schema()
    for webhook in description["webhooks"].values():
        del webhook["post"]["responses"]["422"]  # FastAPI's own, which no receiver has to send
    for path, operations in description["paths"].items():
        if path.startswith("/api/") and (post := operations.get("post")):
            post.setdefault("parameters", []).append(_IDEMPOTENCY_KEY)
    return description
