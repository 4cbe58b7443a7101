"""Staff accounts and the audit log."""

from fastapi import APIRouter, Response
from sqlalchemy import Connection

from cutline.services.access import audit, passwords, states, users
from cutline.services.access.audit import Stamp
from cutline.services.access.users import NewUser, Role
from cutline.services.mail import accounts as account_mail
from cutline.services.mail import states as mail_states
from cutline.services.values import Name, Value
from cutline.web.console.forms import Form
from cutline.web.console.visit import Administrator, Visit
from cutline.web.context import site_url

router = APIRouter(prefix="/settings")


class _Member(Value):
    name: Name | None = None
    role: Role
    disabled: bool = False


@router.get("")
async def staff(visit: Administrator) -> Response:
    return await _staff_page(visit, Form.showing({"role": "author"}))


@router.post("/staff")
async def invite(visit: Administrator) -> Response:
    form = await Form.posted(visit.request)
    with form.collecting_errors("email"):
        new, by_mail = form.parse(NewUser), visit.context.post.ready
        user_id, path = await visit.db.write(_invite, new, by_mail, visit.stamp)
        await visit.db.watch(states.member, user_id)
        return await _account_page(visit, user_id, link_path=path)
    return await _staff_page(visit, form)


@router.get("/staff/{user_id}")
async def member(visit: Administrator, user_id: str) -> Response:
    return await _account_page(visit, user_id)


@router.post("/staff/{user_id}")
async def change_access(visit: Administrator, user_id: str) -> Response:
    form = await Form.posted(visit.request)
    with form.collecting_errors("role"):
        new = form.parse(_Member)
        if user_id == visit.login.user.id and (new.disabled or new.role != "administrator"):
            await _confirm_stepping_down(visit)
        await visit.db.write(_save, user_id, new, visit.stamp)
        oneself = user_id == visit.login.user.id
        return visit.redirect("/console" if oneself else "/console/settings", "Saved.")
    return await _account_page(visit, user_id, form)


@router.post("/staff/{user_id}/password-link")
async def password_link(visit: Administrator, user_id: str) -> Response:
    path = await visit.db.write(_password_link, user_id, visit.context.post.ready, visit.stamp)
    return await _account_page(visit, user_id, link_path=path)


@router.get("/audit")
async def audit_log(visit: Administrator, cursor: str | None = None) -> Response:
    entries = await visit.db.read(audit.entries, None, cursor)
    return visit.page("settings/audit.html", entries=entries, cursor=cursor)


def _invite(conn: Connection, new: NewUser, by_mail: bool, stamp: Stamp) -> tuple[str, str]:
    user, path = passwords.invite(conn, new, stamp)
    if by_mail:
        account_mail.send_password_link(conn, user.id, path, stamp.now)
    return user.id, path


def _password_link(conn: Connection, user_id: str, by_mail: bool, stamp: Stamp) -> str:
    path = passwords.password_link(conn, user_id, stamp)
    if by_mail:
        account_mail.send_password_link(conn, user_id, path, stamp.now)
    return path


def _save(conn: Connection, user_id: str, new: _Member, stamp: Stamp) -> None:
    users.change_access(conn, user_id, new.role, new.disabled, stamp)
    if new.name:
        users.rename(conn, user_id, new.name, stamp)


async def _confirm_stepping_down(visit: Visit) -> None:
    accounts = await visit.db.read(users.all_accounts)
    # The only administrator is refused, so is not asked first.
    if sum(each.user.role == "administrator" and not each.disabled for each in accounts) > 1:
        await visit.confirm(
            "Give up your own access?",
            "Only another administrator can give it back.",
            "Give it up",
            back=f"/console/settings/staff/{visit.login.user.id}",
        )


async def _staff_page(visit: Visit, form: Form) -> Response:
    accounts = await visit.db.read(users.all_accounts)
    return visit.page("settings/staff.html", status=form.status, form=form, accounts=accounts)


async def _account_page(
    visit: Visit, user_id: str, form: Form | None = None, link_path: str | None = None
) -> Response:
    account = await visit.db.read(users.get, user_id)
    form = form or Form.showing(vars(account.user) | {"disabled": account.disabled or None})
    link = link_path and site_url(visit.request) + link_path
    return visit.page(
        "settings/member.html",
        status=form.status,
        form=form,
        account=account,
        link=link,
        mailed=await visit.db.read(mail_states.of_account, user_id),
    )
