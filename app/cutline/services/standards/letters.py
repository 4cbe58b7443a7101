"""The mail that brings a panellist their link."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, select

from cutline.db.statements import Row
from cutline.db.tables.outbox import outbox
from cutline.db.tables.standards import panellists, standards
from cutline.services.mail import queues
from cutline.services.mail.packing import Packing
from cutline.services.outbox.letters import Letter


def queue(conn: Connection, panellist_ids: Sequence[str], now: datetime) -> None:
    """To those who have an address and a link, unless that link is waiting to go to them."""
    reachable = panellists.c.email.is_not(None), panellists.c.token.is_not(None)
    query = select(panellists).where(panellists.c.id.in_(panellist_ids), *reachable)
    for row in conn.execute(query).all():
        about = {"panellist_id": row.id, "gist": row.token[: queues.LINK_GIST]}
        if not conn.scalar(select(outbox.c.id).filter_by(status="waiting", **about).limit(1)):
            queues.queue(conn, "panel_invitation", now, recipient=row.email, **about)


def write(packing: Packing, message: Row) -> Letter | None:
    query = select(*panellists.c["name", "token"], *standards.c["title", "round", "question_count"])
    query = query.join_from(panellists, standards).where(panellists.c.id == message.panellist_id)
    row = packing.conn.execute(query).first()
    if not (row and row.round and row.token and row.token.startswith(message.gist)):
        packing.decline(message, "Its link was withdrawn, or the study has finished.")
        return None
    values = {"title": row.title, "round": row.round, "questions": row.question_count}
    path = {"path": f"/panel/{row.token}"}
    return Letter("mail/panel.html", message.recipient, row.name, values | path)
