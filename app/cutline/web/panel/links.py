from fastapi import Request

from cutline.web.context import site_url


def panel_url(request: Request, token: str) -> str:
    return f"{site_url(request)}/panel/{token}"
