"""Send a webhook, signed to the Standard Webhooks convention."""

from collections.abc import Sequence
from datetime import datetime

import httpx
from standardwebhooks import Webhook

from cutline.outbound.client import Client, Refused, describe


async def post(
    client: Client, url: str, secrets: Sequence[str], message_id: str, payload: str, now: datetime
) -> None:
    signatures = (Webhook(secret).sign(message_id, now, payload) for secret in secrets)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
    reply = await client.send(httpx.Request("POST", url, headers=headers, content=payload))
    if not reply.is_success:
        gone = reply.status_code == httpx.codes.GONE
        raise Refused(f"The receiver answered {describe(reply)}.", reply, final=gone)
