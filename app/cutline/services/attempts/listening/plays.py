"""Count the plays of each recording of a step.

A play lasts until its recording ends. Until then, asking to play goes on from where it had got to,
so a retry, a reload or another tab neither costs a play nor gives one.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from pydantic import Field
from sqlalchemy import Connection, select

from cutline.db.statements import Row
from cutline.db.tables.exams import enrolments
from cutline.db.tables.visits import plays
from cutline.errors import Conflict, Forbidden, NotFound
from cutline.services.attempts import store, views
from cutline.services.attempts.model import Attempt, Step
from cutline.services.banks import item_versions, media
from cutline.services.banks.media import MediaFile
from cutline.services.values import Name, Value

# The browser's own player reports nothing, so its play goes by the clock.
DOUBLE_CLICK = timedelta(seconds=5)
OWN_PLAYER_LASTS = timedelta(minutes=30)


class Playing(Value):
    """Where one recording of one step stands."""

    play: int = Field(description="The number of the latest play, or 0 before the first.")
    left: int = Field(description="How many more may begin.")
    seconds: float | None = Field(description="How far that play has got. Null once it has ended.")
    yours: bool = Field(False, description="Whether the player that asked may go on with it.")


class Listener(Value):
    player: Name = Field(
        description="Any text that tells this player from one in another tab.", examples=["tab-1"]
    )


class Progress(Listener):
    play: int = Field(ge=1, le=10_000)
    seconds: float = Field(ge=0, le=86_400)
    ended: bool = False


class Play(Value):
    recording: str = Field(description="Its digest.")
    started_at: datetime
    seconds: float | None = Field(
        description="How much was played. Null without JavaScript, where replays cannot be seen."
    )
    ended: bool
    resumed: int = Field(description="How often it was taken up after a reload, or elsewhere.")


def allowed(conn: Connection, attempt: Attempt) -> int | None:
    """None if there is no limit."""
    if attempt.delivery.max_plays is None:
        return None
    extra = select(enrolments.c.extra_plays).filter_by(id=attempt.enrolment_id)
    return attempt.delivery.max_plays + int(conn.execute(extra).scalar_one())


def of_step(conn: Connection, attempt: Attempt, number: int) -> dict[str, Playing]:
    """By digest. Empty if there is no limit."""
    limit = allowed(conn, attempt)
    if limit is None:
        return {}
    return {
        digest: _playing(_latest(conn, attempt, number, digest), limit)
        for digest in _files(conn, _step(conn, attempt, number))
        if _is_recording(media.get(conn, digest))
    }


def begin(
    conn: Connection, attempt_id: str, number: int, digest: str, player: str | None, now: datetime
) -> Playing:
    """Take up the play that is under way, or begin the next. No `player` is the browser's own."""
    attempt = store.lock(conn, attempt_id)
    is_shown = attempt.takes_answers(now) and (
        attempt.navigation == "free" or store.last_step(conn, attempt.id).number == number
    )
    if not is_shown:
        raise Conflict("This step is not open.", code="wrong_step")
    if attempt.delivery.max_plays is None:
        raise Conflict("This exam does not limit plays.", code="plays_not_limited")
    before = of_step(conn, attempt, number).get(digest)
    if before is None:
        raise NotFound("This step has no such recording.")
    last = _latest(conn, attempt, number, digest)
    key = {"attempt_id": attempt.id, "step": number, "digest": digest}
    held = {"player": player, "ended": player is None}
    if last and not last.ended:
        taken_up = held | {"resumed": last.resumed + (player != last.player)}
        since = {} if player else {"started_at": now}
        this = plays.update().filter_by(**key, number=last.number)
        conn.execute(this.values(**taken_up, **since))
    elif player is None and _in_own_player(last, now, DOUBLE_CLICK):
        pass
    elif before.left:
        new = {"number": before.play + 1, "started_at": now, "seconds": 0, "resumed": 0}
        conn.execute(plays.insert().values(**key, **held, **new))
    else:
        return before
    return of_step(conn, attempt, number)[digest].model_copy(update={"yours": True})


def report(conn: Connection, attempt_id: str, number: int, digest: str, got: Progress) -> Playing:
    """A play only moves forward, so reports may come twice, late or out of order."""
    attempt = store.lock(conn, attempt_id)
    _step(conn, attempt, number)
    last = _latest(conn, attempt, number, digest)
    if last is None:
        raise NotFound("This recording has not been played.")
    yours = (last.number, last.player, last.ended) == (got.play, got.player, False)
    if yours:
        this = plays.update().filter_by(
            attempt_id=attempt.id, step=number, digest=digest, number=got.play
        )
        conn.execute(this.values(seconds=max(last.seconds, got.seconds), ended=got.ended))
    # If staff have lifted the limit meanwhile, there is always one more.
    limit = allowed(conn, attempt) or last.number + 1
    found = _playing(_latest(conn, attempt, number, digest), limit)
    return found.model_copy(update={"yours": yours and not got.ended})


def file_for(conn: Connection, token: str, digest: str, now: datetime) -> tuple[MediaFile, bool]:
    """A file of this attempt, and whether its plays are limited. One with none left is refused."""
    attempt, file = store.get_by_token(conn, token), views.media(conn, token, digest)
    limit = allowed(conn, attempt) if attempt.status == "open" and _is_recording(file) else None
    if limit is None:
        return file, False
    steps = store.steps(conn, attempt.id)
    for step in steps if attempt.navigation == "free" else steps[-1:]:
        if digest in _files(conn, step):
            last = _latest(conn, attempt, step.number, digest)
            if not last or not last.ended or last.number < limit or _in_own_player(last, now):
                return file, True
    raise Forbidden("This recording has no plays left.")


def in_own_player(
    conn: Connection, attempt: Attempt, number: int, digest: str, now: datetime
) -> MediaFile | None:
    """The file, while the browser's own player has a play of it."""
    playing = _in_own_player(_latest(conn, attempt, number, digest), now)
    return media.get(conn, digest) if playing else None


def history(conn: Connection, attempt_id: str) -> dict[int, list[Play]]:
    """By step, oldest first."""
    found = defaultdict(list)
    query = select(plays).filter_by(attempt_id=attempt_id)
    for row in conn.execute(query.order_by(plays.c.started_at, plays.c.number)):
        found[row.step].append(
            Play(
                recording=row.digest,
                started_at=row.started_at,
                seconds=row.seconds if row.player else None,
                ended=row.ended,
                resumed=row.resumed,
            )
        )
    return found


def _step(conn: Connection, attempt: Attempt, number: int) -> Step:
    for step in store.steps(conn, attempt.id):
        if step.number == number:
            return step
    raise NotFound("There is no such step.")


def _files(conn: Connection, step: Step) -> Sequence[str]:
    items = (item_versions.load(conn, shown.version_id).item for shown in step.shown.items)
    return list(dict.fromkeys(digest for item in items for digest in item.media))


def _is_recording(file: MediaFile) -> bool:
    return not file.content_type.startswith("image/")


def _latest(conn: Connection, attempt: Attempt, number: int, digest: str) -> Row | None:
    query = select(plays).filter_by(attempt_id=attempt.id, step=number, digest=digest)
    return conn.execute(query.order_by(plays.c.number.desc()).limit(1)).first()


def _in_own_player(last: Row | None, now: datetime, within: timedelta = OWN_PLAYER_LASTS) -> bool:
    return last is not None and last.player is None and now - last.started_at <= within


def _playing(last: Row | None, limit: int) -> Playing:
    play = last.number if last else 0
    seconds = last.seconds if last and not last.ended else None
    return Playing(play=play, left=max(0, limit - play), seconds=seconds)
