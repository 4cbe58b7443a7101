"""Certificates: who earns one, and whether each still stands."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import ConfigDict, Field

from cutline.errors import NotFound
from cutline.services.attempts import store
from cutline.services.certificates import issuing, rules, standing
from cutline.services.certificates.issuing import NewCertificateRule
from cutline.services.certificates.rules import CertificateRule
from cutline.services.certificates.standing import Certificate, PublicCertificate
from cutline.services.values import Value
from cutline.web.api.conventions.auth import AnyCaller, Manager, Reader
from cutline.web.api.conventions.errors import refusals
from cutline.web.api.conventions.paging import Listing, Paging
from cutline.web.context import Context
from cutline.web.files import certificates
from cutline.web.files.downloads import described
from cutline.web.files.links import SheetFormat

router = APIRouter(tags=["Certificates"])

Search = Annotated[
    str,
    Query(max_length=200, description="A number, or part of a name, identifier, address or group."),
]


class IssuedCertificate(Certificate):
    url: str = Field(description="Its public page, which its QR code leads to.")


class AcceptedName(Value):
    model_config = ConfigDict(json_schema_extra={"examples": [{"name": "Ada King"}]})

    name: str = Field(description="The certificate's `new_name`.")


@router.get("/exams/{exam_id}/certificate-rule", responses=refusals(404))
async def get_certificate_rule(
    context: Context, _caller: AnyCaller, exam_id: str
) -> CertificateRule:
    """Which level earns a certificate, and for how long."""
    return await context.db.read(rules.get, exam_id)


@router.put("/exams/{exam_id}/certificate-rule", responses=refusals(404))
async def set_certificate_rule(
    context: Context, caller: Manager, exam_id: str, rule: NewCertificateRule
) -> CertificateRule:
    """Turn certificates on or off, or change their terms. Earlier results earn them too."""
    await certificates.issue_due(context, exam_id)
    return await context.db.write(issuing.set_rule, exam_id, rule, caller.stamp)


@router.get("/exams/{exam_id}/certificates", responses=refusals(404))
async def list_certificates(
    request: Request, _caller: Reader, exam_id: str, paging: Paging, q: Search = ""
) -> Listing[IssuedCertificate]:
    """Newest first, with those that no longer stand."""
    page = await certificates.listed(request, exam_id, paging.cursor, paging.limit, q)
    return Listing(data=[_issued(request, c) for c in page.rows], next_cursor=page.next_cursor)


@router.get(
    "/exams/{exam_id}/certificates/export",
    response_class=Response,
    responses=described(".csv", ".xlsx") | refusals(404),
)
async def export_certificates(
    request: Request, _caller: Reader, exam_id: str, format: SheetFormat = "csv", q: Search = ""
) -> Response:
    """The whole list as a spreadsheet."""
    return await certificates.export(request, exam_id, format, q)


@router.get(
    "/exams/{exam_id}/certificates/print", response_class=HTMLResponse, responses=refusals(404)
)
async def print_certificates(
    request: Request, _caller: Reader, exam_id: str, paging: Paging, q: Search = ""
) -> Response:
    """The valid certificates on one page of the list, as an HTML file that needs no other."""
    page = await certificates.listed(request, exam_id, paging.cursor, paging.limit, q)
    return await certificates.printable(request, page.rows, self_contained=True)


@router.get("/attempts/{attempt_id}/certificate", responses=refusals(404))
async def get_certificate(
    request: Request, context: Context, _caller: Reader, attempt_id: str
) -> IssuedCertificate:
    """404 if the attempt has earned none, or none yet."""
    found = await certificates.of_attempt(context, await context.db.read(store.get, attempt_id))
    if found is None:
        raise NotFound("This attempt has no certificate.")
    return _issued(request, found)


@router.put(
    "/attempts/{attempt_id}/certificate/name",
    status_code=204,
    responses=refusals(404, conflicts="name_changed"),
)
async def accept_certificate_name(
    context: Context, caller: Manager, attempt_id: str, accepted: AcceptedName
) -> None:
    """Let a certificate bear the name that the person's LMS has given them since they sat."""
    await context.db.write(issuing.accept_name, attempt_id, accepted.name, caller.stamp)


@router.get("/certificates/{number}", responses=refusals(404))
async def check_certificate(context: Context, caller: Reader, number: str) -> PublicCertificate:
    """What the certificate's public page says."""
    return await context.db.read(standing.check, number, caller.stamp.now)


def _issued(request: Request, certificate: Certificate) -> IssuedCertificate:
    url = certificates.public_url(request, certificate)
    return IssuedCertificate(**dict(certificate), url=url)
