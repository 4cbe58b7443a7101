"""An exam's Results tab, and its files."""

from datetime import datetime
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Response

from cutline.engine.analysis.screening.sitting import FEWEST_PEOPLE
from cutline.services.corrections import key_correction
from cutline.services.exam_admin import live
from cutline.services.exams import exams
from cutline.services.monitoring.screening import flags
from cutline.services.results import holding, listing, summary
from cutline.services.results.in_bulk import exports
from cutline.services.results.listing import AttemptFilter
from cutline.web.console.forms import Typed
from cutline.web.console.visit import Viewer
from cutline.web.files.exports import export_response
from cutline.web.marks import QUICK_CHECK, check_marks

router = APIRouter(prefix="/exams/{exam_id}/results")

SHORT_LIST = 8
VIEWS = {
    "": ("All started", AttemptFilter(started=True)),
    "open": ("In progress", AttemptFilter(status="open")),
    "quiet": ("Gone quiet", AttemptFilter(status="open")),
    "finished": ("Finished", AttemptFilter(status="finished")),
    "awaiting_decision": ("Awaiting a decision", AttemptFilter(awaiting_decision=True)),
    "flagged": ("Flagged by screening", AttemptFilter(flagged=True)),
    "close_call": ("Close calls", AttemptFilter(close_call=True)),
    "more_questions": ("May answer more", AttemptFilter(review="more_questions")),
    "void": ("Void", AttemptFilter(status="void")),
    "ready": ("Not started", AttemptFilter(status="ready")),
}


async def _asked(search: Typed = "", show: Typed = "", level: Typed = "") -> dict[str, str]:
    asked = {"search": search.strip(), "show": show if show in VIEWS else "", "level": level}
    return {name: value for name, value in asked.items() if value}


Asked = Annotated[dict[str, str], Depends(_asked)]


@router.get("")
async def results_page(visit: Viewer, exam_id: str, asked: Asked, cursor: Typed = "") -> Response:
    db, now = visit.db, visit.stamp.now
    exam = await db.read(exams.get, exam_id)
    await check_marks(db, exam_id, QUICK_CHECK)
    # Someone who is searching or paging wants the list, not the charts again.
    glance = None if asked or cursor else await db.read(summary.summarise, exam_id)
    undecided = flagged = sitting = None
    if glance and glance.awaiting_decision:
        waiting = filter_of(exam_id, {"show": "awaiting_decision"}, now)
        undecided = await db.read(listing.newest, waiting, None, SHORT_LIST)
    if glance and glance.flagged:
        flagged = await db.read(flags.of_exam, exam_id, "open", None, SHORT_LIST)
    if glance and glance.statuses["open"]:
        sitting = await db.read(live.watch, exam_id, now)
    return visit.page(
        "results/overview.html",
        section="exams",
        exam=exam,
        summary=glance,
        holding=await db.read(holding.of, exam_id, now),
        undecided=undecided,
        flagged=flagged,
        fewest_to_screen=FEWEST_PEOPLE,
        live=sitting,
        quiet_minutes=live.QUIET_MINUTES,
        now=now,
        attempts=await db.read(listing.newest, filter_of(exam_id, asked, now), cursor),
        unfinished=await db.read(key_correction.unfinished, exam_id),
        views=[(show, label) for show, (label, _) in VIEWS.items()],
        levels=list(dict.fromkeys([*exam.levels, *await db.read(summary.levels_given, exam_id)])),
        asked=asked,
        query=urlencode(asked),
        cursor=cursor,
    )


@router.get("/files/{content}.{format}")
async def results_file(
    visit: Viewer, exam_id: str, content: exports.Content, format: exports.Format, asked: Asked
) -> Response:
    wanted, for_excel = filter_of(exam_id, asked, visit.stamp.now), content == "results"
    return await export_response(visit.db, exam_id, content, format, wanted, for_excel=for_excel)


def filter_of(exam_id: str, asked: dict[str, str], now: datetime) -> AttemptFilter:
    narrowed = {
        "exam_id": exam_id,
        "search": asked.get("search"),
        "level": asked.get("level"),
        "active_before": live.quiet_since(now) if asked.get("show") == "quiet" else None,
    }
    return VIEWS[asked.get("show", "")][1].model_copy(update=narrowed)
