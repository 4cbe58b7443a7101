"""What a load balancer asks."""

from fastapi import APIRouter

router = APIRouter(tags=["Health"])


@router.get("/healthz", summary="Is the server up?")
async def healthz() -> dict[str, str]:
    return {"status": "ok"}
