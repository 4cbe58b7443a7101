"""The pages that need no login: signing in, and the links that set a password."""

import re
from urllib.parse import urlsplit

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from cutline.errors import Forbidden, InvalidInput, TooManyRequests
from cutline.services.access import passwords, users
from cutline.services.access.passwords import Password
from cutline.services.access.tokens import token_hash
from cutline.services.access.users import Account, NewUser
from cutline.services.mail import accounts as account_mail
from cutline.services.values import Value
from cutline.web.console.cookies import LOGIN_COOKIE, set_cookie
from cutline.web.console.forms import Form
from cutline.web.console.sending import once
from cutline.web.console.sending.tokens import FormToken
from cutline.web.context import Context, Runtime, runtime_of, site_url
from cutline.web.rendering.pages import page
from cutline.web.runtime.throttle import address_of

TRIES_AT_ONE_ADDRESS = "5 per 5 minutes"
TRIES_ANYWHERE = "50 per hour"
FAILURES_OF_AN_ADDRESS = "100 per 15 minutes"
RESETS_FROM_AN_ADDRESS = "10 per minute"

# Each hash takes 64 MB, so a flood of tries must queue.
_hashing = CapacityLimiter(1)


class _NewPassword(Value):
    password: Password


async def _from_our_own_page(request: Request) -> None:
    """These forms have no login to tie a token to, so the browser's word on the origin serves."""
    origin = request.headers.get("origin")
    ours = (request.headers.get("host"), urlsplit(site_url(request)).netloc)
    if request.method == "POST" and origin and origin.partition("://")[2] not in ours:
        raise Forbidden("This form came from another site. Behind a proxy, set CUTLINE_PUBLIC_URL.")


async def _one_use(request: Request) -> None:
    if request.method == "POST" and (token := await FormToken.sent(request)).page:
        await once.claim(request, token)


router = APIRouter(dependencies=[Depends(_from_our_own_page), Depends(_one_use)])


@router.get("/login")
async def login_page(context: Context, next: str = "") -> Response:
    set_up = await context.db.read(users.has_administrator)
    return page("console/access/login.html", form=Form.showing({"next": next}), set_up=set_up)


@router.post("/login")
async def log_in(request: Request) -> Response:
    form, status = await Form.posted(request), 422
    try:
        with form.collecting_errors():
            account = await checked_account(request, form["email"], form["password"])
            return await signed_in(request, account, form["next"])
    except TooManyRequests as error:
        form.errors[""], status = error.message, 429
    return page("console/access/login.html", status=status, form=form, set_up=True)


@router.get("/forgot-password")
async def forgot_page(context: Context, asked: str = "") -> Response:
    return _forgot_page(context, Form(), asked=bool(asked))


@router.post("/forgot-password")
async def ask_for_reset(request: Request, context: Context) -> Response:
    form = await Form.posted(request)
    context.throttle.count(RESETS_FROM_AN_ADDRESS, "reset", address_of(request))
    with form.collecting_errors():
        context.post.check_ready()
        address = form.parse(account_mail.Addressee).email
        await context.db.write(account_mail.ask_for_reset, address, context.now())
        return RedirectResponse("/console/forgot-password?asked=yes", 303)
    return _forgot_page(context, form, 422)


def _forgot_page(context: Runtime, form: Form, status: int = 200, asked: bool = False) -> Response:
    values = {"form": form, "asked": asked, "can_mail": context.post.ready}
    return page("console/access/forgot.html", status=status, headers=None, **values)


@router.get("/setup/{token}")
async def setup_page(context: Context, token: str) -> Response:
    await context.db.read(passwords.check_setup_link, token, context.now())
    return page("console/access/setup.html", form=Form())


@router.post("/setup/{token}")
async def set_up(request: Request, context: Context, token: str) -> Response:
    await context.db.read(passwords.check_setup_link, token, context.now())
    form = await Form.posted(request)
    with form.collecting_errors():
        new = form.parse(NewUser, role="administrator")
        password_hash = await new_password_hash(form)
        create = passwords.create_first_administrator
        user = await context.db.write(create, token, new, password_hash, context.now())
        return await signed_in(request, Account(user, password_hash, disabled=False))
    return page("console/access/setup.html", status=422, form=form)


@router.get("/password/{token}")
async def password_page(context: Context, token: str) -> Response:
    user = await context.db.read(passwords.owner_of_link, token, context.now())
    return page("console/access/password.html", form=Form(), user=user)


@router.post("/password/{token}")
async def set_password(request: Request, context: Context, token: str) -> Response:
    user = await context.db.read(passwords.owner_of_link, token, context.now())
    form = await Form.posted(request)
    with form.collecting_errors():
        password_hash = await new_password_hash(form)
        await context.db.write(passwords.set_by_link, token, password_hash, context.now())
        return await signed_in(request, Account(user, password_hash, disabled=False))
    return page("console/access/password.html", status=422, form=form, user=user)


async def checked_account(request: Request, email: str, password: str) -> Account:
    context, address, who = runtime_of(request), address_of(request), email.strip().lower()[:254]
    with context.throttle.on_failure(FAILURES_OF_AN_ADDRESS, "login", address):
        account = await context.db.read(users.by_email, who)
        stored = account.password_hash if account else None
        # Tries count against one password, so a new one starts afresh in every worker.
        target = who, token_hash(stored or "")
        with (
            context.throttle.until_right(TRIES_AT_ONE_ADDRESS, "login", *target, address),
            context.throttle.until_right(TRIES_ANYWHERE, "login", *target),
        ):
            right = await to_thread.run_sync(passwords.matches, stored, password, limiter=_hashing)
            if not (account and right) or account.disabled:
                raise InvalidInput(passwords.WRONG)
            return account


async def new_password_hash(form: Form) -> str:
    password = _NewPassword(password=form["password"]).password
    return await to_thread.run_sync(passwords.hash_password, password, limiter=_hashing)


async def signed_in(request: Request, account: Account, next_path: str = "") -> Response:
    context = runtime_of(request)
    browser = request.headers.get("user-agent", "")
    token = await context.db.write(passwords.sign_in, account, browser, context.now())
    inside = re.fullmatch(r"/console(/[\w%-][\w%.-]*)*", next_path, re.ASCII)
    response = RedirectResponse(next_path if inside else "/console", 303)
    set_cookie(request, response, LOGIN_COOKIE, token)
    return response
