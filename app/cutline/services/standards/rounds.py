"""Close a round, which freezes its figures, and read them back."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection, literal, select

from cutline.db.database import off_loop
from cutline.db.tables.standards import panellists, ratings, standard_rounds, standards
from cutline.engine.angoff import FEWEST_PANELLISTS, Ratings
from cutline.errors import Conflict
from cutline.services.access import audit
from cutline.services.access.audit import Stamp
from cutline.services.standards import evidence, figures, letters, panel, rating, studies
from cutline.services.standards.evidence import Evidence
from cutline.services.standards.figures import Round
from cutline.services.standards.panel import LAST_ROUND, Panellist
from cutline.services.standards.studies import Change, CitingExam, Study
from cutline.services.work.jobs import JobRequest
from cutline.services.work.run import Run
from cutline.wording import counted


class CloseRound(JobRequest):
    """It names its round, so that closing twice cannot close the next one too."""

    job_kind = "CloseRound"

    study_id: str
    number: int
    mail: bool = False  # tell the panel that the next one is open


class StudyDetail(Study):
    rounds: list[Round] = Field(description="Those that are closed. The second is the result.")
    changed: dict[str, Change | Literal["retired"]] = Field(
        description="Questions that the bank no longer has as the panel sees them. The ratings of "
        "a `replaced` one cannot be used."
    )
    cited_by: list[CitingExam]


def close(run: Run, request: CloseRound) -> StudyDetail:
    study = run.db.read(studies.get, request.study_id)
    if run.db.read(closable, study, request.number):
        run.db.write(_close, request, evidence.gather(run, study), run.stamp)
    return run.db.read(detail, study.id)


def closable(conn: Connection, study: Study, number: int) -> list[Panellist]:
    """The panel; or nobody, if the round is closed already."""
    if study.round is None or number < study.round:
        return []
    if number > study.round:
        raise Conflict(f"Round {number} has not begun.", code="round_not_open")
    members = panel.members(conn, study)
    if (finished := sum(each.finished for each in members)) < FEWEST_PANELLISTS:
        raise Conflict(
            f"A round needs at least {FEWEST_PANELLISTS} panellists who have finished it, and "
            f"this one has {finished}. Wait for {FEWEST_PANELLISTS - finished} more, or add some.",
            code="too_few_panellists",
        )
    return members


def closed(conn: Connection, study_id: str) -> list[Round]:
    query = select(standard_rounds.c.result).filter_by(standard_id=study_id)
    stored = conn.scalars(query.order_by(standard_rounds.c.number)).all()
    return [off_loop(Round.model_validate_json, each) for each in stored]


def detail(conn: Connection, study_id: str) -> StudyDetail:
    study = studies.get(conn, study_id)
    return StudyDetail(
        **dict(study),
        rounds=closed(conn, study_id),
        changed=studies.changes_since(conn, study),
        cited_by=studies.cited_by(conn, study_id),
    )


def table_of(conn: Connection, number: int, panellist_ids: Sequence[str]) -> Ratings:
    """The ratings of panellists who finished this round."""
    return [[own[n] for n in sorted(own)] for own in rating.given_in(conn, number, panellist_ids)]


def _close(conn: Connection, request: CloseRound, real: list[Evidence], stamp: Stamp) -> None:
    study, number = studies.lock(conn, request.study_id), request.number
    if not (members := closable(conn, study, number)):
        return
    table = table_of(conn, number, [each.id for each in members if each.finished])
    questions = studies.questions(conn, study.id)
    result = off_loop(figures.of_round, number, questions, members, table, real, stamp.now)
    row = {"standard_id": study.id, "number": number, "result": result.model_dump_json()}
    conn.execute(standard_rounds.insert().values(row))
    this = standards.update().filter_by(id=study.id)
    if number == LAST_ROUND:
        conn.execute(this.values(round=None, finished_at=stamp.now))
    else:
        conn.execute(this.values(round=number + 1))
        carried = select(
            ratings.c.panellist_id, literal(number + 1), *ratings.c["question", "marks"]
        )
        carried = carried.join_from(ratings, panellists).where(
            panellists.c.standard_id == study.id, ratings.c.round == number
        )
        conn.execute(ratings.insert().from_select(list(ratings.c.keys()), carried))
        if request.mail:
            letters.queue(conn, [each.id for each in members], stamp.now)
    said = f"round {number}, with {counted(len(table), 'panellist')}"
    audit.record(conn, stamp, "standard.round_closed", study.id, said)
