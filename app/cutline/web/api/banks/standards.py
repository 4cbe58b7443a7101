"""Standard-setting studies, by the modified Angoff method."""

from typing import Annotated

from fastapi import APIRouter, Body, Path, Request
from pydantic import Field, StrictFloat, StrictInt
from sqlalchemy import Connection

from cutline.services.banks.item_content import ItemContent, content_of
from cutline.services.exam_admin.standard_marks import Use, UseStandard
from cutline.services.exams.exams import Exam
from cutline.services.mail import states
from cutline.services.mail.states import MailState
from cutline.services.standards import panel, rating, rounds, studies
from cutline.services.standards.panel import LAST_ROUND, NewPanellist, Panellist
from cutline.services.standards.rating import Seat
from cutline.services.standards.rounds import CloseRound, StudyDetail
from cutline.services.standards.studies import NewStudy, StartStudy, Study, StudyChanges
from cutline.services.values import Value
from cutline.web.api.conventions.auth import Manager
from cutline.web.api.conventions.errors import refusals
from cutline.web.api.conventions.paging import Listing, Paging
from cutline.web.context import Context, runtime_of
from cutline.web.jobs import run_job
from cutline.web.panel.links import panel_url

router = APIRouter(prefix="/standards", tags=["Standards"])

PANELLIST = "/{standard_id}/panellists/{panellist_id}"
RoundNumber = Annotated[int, Path(ge=1, le=LAST_ROUND)]


class LinkedPanellist(Panellist):
    url: str | None = Field(description="Secret: it shows the keys. Null once it is revoked.")
    mail: list[MailState] = Field(description="What they were sent, newest first.")


class NewPanellists(Value):
    panellists: list[NewPanellist] = Field(min_length=1, max_length=panel.MOST_PANELLISTS)


class StudiedQuestion(Value):
    item: str
    in_marks: bool = Field(description="It has partial credit, so it is rated in marks.")
    content: ItemContent = Field(description="As it was when the study began.")


class NewRatings(Value):
    ratings: dict[str, StrictInt | StrictFloat | str] = Field(
        {},
        max_length=studies.MOST_QUESTIONS,
        description='By question, as on the panellist\'s page: 70, "70%" or 0.7; or with partial '
        "credit, the marks expected. Questions that are left out keep their ratings.",
    )
    hand_in: bool = Field(False, description="Round two counts only those who hand it in.")


class Ratings(Value):
    marks: dict[str, float] = Field(description="By question, the marks expected.")


@router.post("", status_code=201, responses=refusals(404))
async def start_study(context: Context, caller: Manager, new: NewStudy) -> Study:
    """Freeze the questions of a bank or an exam, and open the first round."""
    return await run_job(context, StartStudy(**dict(new)), caller.stamp, Study)


@router.get("", responses=refusals())
async def list_studies(
    context: Context, _caller: Manager, paging: Paging, bank_id: str | None = None
) -> Listing[Study]:
    """Newest first."""
    page = await context.db.read(studies.newest, bank_id, paging.cursor, paging.limit)
    return Listing(data=list(page.rows), next_cursor=page.next_cursor)


@router.get("/{standard_id}", responses=refusals(404))
async def get_study(context: Context, _caller: Manager, standard_id: str) -> StudyDetail:
    """With each closed round's pass mark, standard error, agreement and pass rate."""
    return await context.db.read(rounds.detail, standard_id)


@router.patch("/{standard_id}", responses=refusals(404, conflicts="round_closed"))
async def change_study(
    context: Context, caller: Manager, standard_id: str, changes: StudyChanges
) -> StudyDetail:
    """Rename it, or describe the barely qualified candidate anew."""
    await context.db.write(studies.change, standard_id, changes, caller.stamp)
    return await context.db.read(rounds.detail, standard_id)


@router.delete(
    "/{standard_id}", status_code=204, responses=refusals(404, conflicts="standard_in_use")
)
async def delete_study(context: Context, caller: Manager, standard_id: str) -> None:
    """Its panel and ratings go too. One that any version of an exam cites stays."""
    await context.db.write(studies.delete, standard_id, caller.stamp)


@router.get("/{standard_id}/questions", responses=refusals(404))
async def list_study_questions(
    context: Context, _caller: Manager, standard_id: str
) -> Listing[StudiedQuestion]:
    """All of them, in order."""
    return Listing(data=await context.db.read(_questions, standard_id), next_cursor=None)


@router.get("/{standard_id}/panellists", responses=refusals(404))
async def list_panellists(
    request: Request, context: Context, _caller: Manager, standard_id: str
) -> Listing[LinkedPanellist]:
    """Each one's link, and how far they are."""
    members = await context.db.read(panel.of_study, standard_id)
    return Listing(data=await _linked(request, members), next_cursor=None)


@router.post(
    "/{standard_id}/panellists", status_code=201, responses=refusals(404, conflicts="round_closed")
)
async def add_panellists(
    request: Request,
    context: Context,
    caller: Manager,
    standard_id: str,
    new: Annotated[NewPanellists, Body(examples=[{"panellists": [{"name": "Panellist 1"}]}])],
) -> Listing[LinkedPanellist]:
    """Returns those who were not on the panel yet. With mail set up, each is sent their link."""
    added = await context.db.write(
        panel.add, standard_id, new.panellists, caller.stamp, mail=context.post.ready
    )
    return Listing(data=await _linked(request, added), next_cursor=None)


@router.delete(PANELLIST, status_code=204, responses=refusals(404, conflicts="round_closed"))
async def remove_panellist(
    context: Context, caller: Manager, standard_id: str, panellist_id: str
) -> None:
    """Their link and their ratings in the open round go. A closed round stays as it was."""
    await context.db.write(panel.remove, standard_id, panellist_id, caller.stamp)


@router.post(f"{PANELLIST}/link", responses=refusals(404, conflicts="round_closed"))
async def renew_panellist_link(
    request: Request, context: Context, caller: Manager, standard_id: str, panellist_id: str
) -> LinkedPanellist:
    """The old link stops working. Their ratings stay."""
    renewed = await context.db.write(
        panel.renew_link, standard_id, panellist_id, caller.stamp, mail=context.post.ready
    )
    return (await _linked(request, [renewed]))[0]


@router.post(
    f"{PANELLIST}/invitation",
    status_code=204,
    responses=refusals(404, conflicts="mail_not_set_up, no_address, no_link, round_closed"),
)
async def mail_panellist_link(
    context: Context, caller: Manager, standard_id: str, panellist_id: str
) -> None:
    """Mail them their link again, as a reminder."""
    context.post.check_ready()
    await context.db.write(panel.mail_link, standard_id, panellist_id, caller.stamp)


@router.delete(f"{PANELLIST}/link", status_code=204, responses=refusals(404))
async def revoke_panellist_link(
    context: Context, caller: Manager, standard_id: str, panellist_id: str
) -> None:
    """Their ratings stay, and count if they have finished."""
    await context.db.write(panel.revoke_link, standard_id, panellist_id, caller.stamp)


@router.get(PANELLIST + "/rounds/{number}", responses=refusals(404))
async def get_ratings(
    context: Context, _caller: Manager, standard_id: str, panellist_id: str, number: RoundNumber
) -> Ratings:
    """One panellist's ratings in one round."""
    return _ratings(await context.db.read(rating.seat_of, standard_id, panellist_id), number)


@router.patch(PANELLIST + "/rounds/{number}", responses=refusals(404, conflicts="round_closed"))
async def enter_ratings(
    context: Context,
    caller: Manager,
    standard_id: str,
    panellist_id: str,
    number: RoundNumber,
    new: Annotated[NewRatings, Body(examples=[{"ratings": {"Q1": "70%"}}])],
) -> Ratings:
    """Rate on a panellist's behalf, as from a paper form. One fault refuses them all."""
    typed = {name: str(value) for name, value in new.ratings.items()}
    seat = await context.db.write(
        rating.enter, standard_id, panellist_id, number, typed, new.hand_in, caller.stamp
    )
    return _ratings(seat, number)


@router.post(
    "/{standard_id}/rounds/{number}/close",
    responses=refusals(404, conflicts="too_few_panellists, round_not_open"),
)
async def close_round(
    context: Context, caller: Manager, standard_id: str, number: RoundNumber
) -> StudyDetail:
    """Those who have not finished are left out. Closing a round again changes nothing."""
    request = CloseRound(study_id=standard_id, number=number, mail=context.post.ready)
    return await run_job(context, request, caller.stamp, StudyDetail)


@router.post("/{standard_id}/use", responses=refusals(404, conflicts="study_unfinished"))
async def use_standard(context: Context, caller: Manager, standard_id: str, use: Use) -> Exam:
    """Publish an exam, or its next version, with the study's pass mark for its questions."""
    request = UseStandard(study_id=standard_id, **use.model_dump(exclude_unset=True))
    return await run_job(context, request, caller.stamp, Exam)


async def _linked(request: Request, members: list[Panellist]) -> list[LinkedPanellist]:
    sent = await runtime_of(request).db.read(states.of_panellists, [each.id for each in members])
    return [
        LinkedPanellist(
            **dict(each),
            url=each.token and panel_url(request, each.token),
            mail=sent.get(each.id, []),
        )
        for each in members
    ]


def _ratings(seat: Seat, number: int) -> Ratings:
    given = seat.ratings[number]
    return Ratings(
        marks={q.name: float(given[q.number]) for q in seat.questions if q.number in given}
    )


def _questions(conn: Connection, study_id: str) -> list[StudiedQuestion]:
    rated = studies.as_rated(conn, studies.get(conn, study_id).id)
    return [
        StudiedQuestion(item=q.name, in_marks=q.in_marks, content=content_of(rated[q.name].item))
        for q in studies.questions(conn, study_id)
    ]
