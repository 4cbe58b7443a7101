"""Classes, their exams, and who has mastered what."""

from typing import Annotated

from fastapi import APIRouter, Body, Response
from pydantic import Field

from cutline.engine import Standing
from cutline.services.classes import classes, grid
from cutline.services.classes.classes import ClassSettings, GivenExam, SavedClass
from cutline.services.classes.grid import Line, TopicCount
from cutline.services.classes.places import DeleteClass, GiveExam, Given, TakeExamBack
from cutline.services.classes.pupils import Pupil
from cutline.services.classes.questions import HardQuestion
from cutline.services.values import Value
from cutline.web.api.conventions.auth import AnyCaller, Manager, Reader
from cutline.web.api.conventions.errors import refusals
from cutline.web.api.conventions.paging import Listing, Paging
from cutline.web.api.exams.people import Search
from cutline.web.classes import grid_file, hardest_questions
from cutline.web.context import Context
from cutline.web.files.downloads import described
from cutline.web.jobs import run_job

router = APIRouter(prefix="/classes", tags=["Classes"])

Settings = Annotated[ClassSettings, Body(examples=[{"name": "7B maths"}])]


class Cell(Value):
    standing: Standing = Field(description="The latest.")
    history: list[Standing] = Field(description="One for each result, oldest first.")


class GridLine(Pupil):
    topics: dict[str, Cell] = Field(description="Those that they have been asked about.")


class GridPage(Listing[GridLine]):
    topics: list[TopicCount] = Field(description="Hardest first, counted over all the pages.")


@router.post("", status_code=201, responses=refusals())
async def create_class(context: Context, caller: Manager, new: Settings) -> SavedClass:
    """Make an empty class."""
    return await context.db.write(classes.create, new, caller.stamp)


@router.get("", responses=refusals())
async def list_classes(context: Context, _caller: AnyCaller, paging: Paging) -> Listing[SavedClass]:
    """Newest first."""
    page = await context.db.read(classes.newest, paging.cursor, paging.limit)
    return Listing(data=list(page.rows), next_cursor=page.next_cursor)


@router.get("/{class_id}", responses=refusals(404))
async def get_class(context: Context, _caller: AnyCaller, class_id: str) -> SavedClass:
    """Its name, and how many pupils and exams it has."""
    return await context.db.read(classes.get, class_id)


@router.patch("/{class_id}", responses=refusals(404))
async def rename_class(
    context: Context, caller: Manager, class_id: str, new: Settings
) -> SavedClass:
    """Change its name."""
    return await context.db.write(classes.rename, class_id, new, caller.stamp)


@router.delete("/{class_id}", status_code=204, responses=refusals(404))
async def delete_class(context: Context, caller: Manager, class_id: str) -> None:
    """Its links and unused invitations go. Every result stays with its exam."""
    await run_job(context, DeleteClass(class_id=class_id), caller.stamp, DeleteClass)


@router.get("/{class_id}/exams", responses=refusals(404))
async def list_class_exams(
    context: Context, _caller: AnyCaller, class_id: str
) -> Listing[GivenExam]:
    """All that it was given, the last one first."""
    return Listing(data=await context.db.read(classes.given_exams, class_id), next_cursor=None)


@router.put("/{class_id}/exams/{exam_id}", responses=refusals(404, conflicts="exam_archived"))
async def give_exam(context: Context, caller: Manager, class_id: str, exam_id: str) -> Given:
    """Invite every pupil to it, and whoever joins later. Giving it again makes no duplicates."""
    return await run_job(context, GiveExam(class_id=class_id, exam_id=exam_id), caller.stamp, Given)


@router.delete("/{class_id}/exams/{exam_id}", status_code=204, responses=refusals(404))
async def take_exam_back(context: Context, caller: Manager, class_id: str, exam_id: str) -> None:
    """It leaves the grid, and unused invitations are withdrawn. Its results stay with the exam."""
    request = TakeExamBack(class_id=class_id, exam_id=exam_id)
    await run_job(context, request, caller.stamp, TakeExamBack)


@router.get("/{class_id}/exams/{exam_id}/questions", responses=refusals(404))
async def list_hardest_questions(
    context: Context, caller: Reader, class_id: str, exam_id: str
) -> Listing[HardQuestion]:
    """All that the class answered, hardest first. Their text and options need `manage` too."""
    with_keys = "manage" in caller.key.scopes
    found = await hardest_questions(context.db, class_id, exam_id, with_keys=with_keys)
    return Listing(data=found, next_cursor=None)


@router.get("/{class_id}/grid", responses=refusals(404))
async def get_grid(
    context: Context, _caller: Reader, class_id: str, paging: Paging, search: Search = ""
) -> GridPage:
    """Each pupil's standing in each topic, across the class's exams."""
    found = await context.db.read(grid.of, class_id, search)
    lines, next_cursor = found.after(paging.cursor, paging.limit)
    data = [_line(line, found.topics) for line in lines]
    return GridPage(data=data, next_cursor=next_cursor, topics=found.hardest)


@router.get(
    "/{class_id}/grid.csv", response_class=Response, responses=described(".csv") | refusals(404)
)
async def download_grid(
    context: Context, _caller: Reader, class_id: str, search: Search = ""
) -> Response:
    """A row for each pupil: the latest standing in each topic, and then each one's history."""
    return await grid_file(context.db, class_id, search)


def _line(line: Line, topics: list[TopicCount]) -> GridLine:
    histories = zip(topics, map(grid.spelled, line.histories), strict=True)
    cells = {each.topic: Cell(standing=past[-1], history=past) for each, past in histories if past}
    return GridLine(**line.pupil._asdict(), topics=cells)
