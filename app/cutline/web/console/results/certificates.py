"""An exam's certificates: who earns one, the list, and printing."""

from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Response

from cutline.db.statements import PAGE_SIZE
from cutline.errors import NotFound
from cutline.services.attempts import store
from cutline.services.certificates import issuing, rules, standing
from cutline.services.certificates.issuing import NewCertificateRule
from cutline.services.exams import exams
from cutline.web.console.forms import Form, Typed
from cutline.web.console.rosters import links_are_local
from cutline.web.console.visit import Author, Viewer, Visit
from cutline.web.files import certificates
from cutline.web.files.links import SheetFormat

SHEETS_A_PAGE = 200

router = APIRouter()


@router.get("/exams/{exam_id}/certificates")
async def certificates_page(
    visit: Viewer, exam_id: str, q: Typed = "", cursor: Typed = ""
) -> Response:
    await visit.db.watch(rules.state, exam_id)
    return await _page(visit, exam_id, q=q, cursor=cursor)


@router.post("/exams/{exam_id}/certificates")
async def set_certificate_rule(visit: Author, exam_id: str) -> Response:
    await visit.db.watch(rules.state, exam_id)
    form, here = await Form.posted(visit.request), f"/console/exams/{exam_id}/certificates"
    with form.collecting_errors("level"):
        rule = form.parse(NewCertificateRule, level=form["level"] or None)
        if rule.apply_to_issued:
            await visit.confirm(
                "Change the certificates that are issued already?",
                f"Any below “{rule.level}” is withdrawn, and the rest take the new validity. Their "
                "public pages say so at once, whatever is on the printed copies."
                if rule.level
                else "All of them are withdrawn, and their public pages say so at once.",
                "Change them",
                back=here,
            )
        await certificates.issue_due(visit.context, exam_id)
        await visit.db.write(issuing.set_rule, exam_id, rule, visit.stamp)
        return visit.redirect(here, "Your changes are saved.")
    return await _page(visit, exam_id, form)


@router.get("/exams/{exam_id}/certificates/print")
async def print_certificates(
    visit: Viewer, exam_id: str, q: Typed = "", cursor: Typed = ""
) -> Response:
    page = await certificates.listed(visit.request, exam_id, cursor, SHEETS_A_PAGE, q)
    back = f"/console/exams/{exam_id}/certificates"
    more = page.next_cursor and f"{back}/print?{urlencode({'q': q, 'cursor': page.next_cursor})}"
    return await certificates.printable(visit.request, page.rows, back=back, more=more)


@router.get("/exams/{exam_id}/certificates/files/{file_format}")
async def export_certificates(
    visit: Viewer, exam_id: str, file_format: SheetFormat, q: Typed = ""
) -> Response:
    return await certificates.export(visit.request, exam_id, file_format, q, for_excel=True)


@router.get("/attempts/{attempt_id}/certificate")
async def print_certificate(visit: Viewer, attempt_id: str) -> Response:
    found = await certificates.of_attempt(visit.context, await visit.db.read(store.get, attempt_id))
    if found is None or found.status != "valid":
        raise NotFound("This attempt has no valid certificate.")
    back = f"/console/attempts/{attempt_id}"
    return await certificates.printable(visit.request, [found], back=back)


@router.post("/attempts/{attempt_id}/certificate/name")
async def accept_name(visit: Author, attempt_id: str) -> Response:
    form = await Form.posted(visit.request)
    await visit.db.write(issuing.accept_name, attempt_id, form["name"], visit.stamp)
    notice = "The certificate bears the new name. Print it again."
    return visit.redirect(f"/console/attempts/{attempt_id}", notice)


async def about_attempt(visit: Visit, attempt_id: str) -> dict[str, Any]:
    """For the attempt's page: its certificate, or what keeps it from having one."""
    attempt = await visit.db.read(store.get, attempt_id)
    found = await certificates.of_attempt(visit.context, attempt)
    why = None if found else await visit.db.read(issuing.kept_from, attempt, visit.stamp.now)
    return {"certificate": found, "certificate_obstacle": why}


async def _page(
    visit: Visit, exam_id: str, form: Form | None = None, q: str = "", cursor: str = ""
) -> Response:
    page = await certificates.listed(visit.request, exam_id, cursor, PAGE_SIZE, q)
    rule = await visit.db.read(rules.get, exam_id)
    first = await visit.db.read(standing.listing, exam_id, visit.stamp.now, limit=1)
    form = form or Form.showing(dict(rule))
    return visit.page(
        "exams/certificates.html",
        status=form.status,
        exam=await visit.db.read(exams.get, exam_id),
        form=form,
        rule=rule,
        stored_rule=await visit.db.read(rules.stored, exam_id),
        certificates=page,
        any_issued=bool(first.rows),
        without=await visit.db.read(issuing.without_certificate, exam_id),
        links_are_local=links_are_local(visit),
        q=q,
        cursor=cursor,
    )
