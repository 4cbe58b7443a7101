"""Tell a page how a typed number is read. It needs no attempt, and knows no key."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from cutline.items.numbers import NumberFormat
from cutline.items.types.number import reading_of
from cutline.items.units import LONGEST_UNIT
from cutline.web.context import runtime_of
from cutline.web.runtime.throttle import address_of
from cutline.web.take.routing import form_of

# A box asks at each pause in typing, and a whole school may share an address.
READINGS_PER_ADDRESS = "3000/minute"

router = APIRouter()


# A POST, so that no answer is written to a log of addresses.
@router.post("/number-reading")
async def read_typed_number(request: Request) -> Response:
    runtime_of(request).throttle.count(READINGS_PER_ADDRESS, "number", address_of(request))
    form = await form_of(request)
    number_format: NumberFormat = "comma" if form.get("format") == "comma" else "point"
    unit = form.get("unit", "")[:LONGEST_UNIT]
    return JSONResponse({"reading": reading_of(form.get("typed", ""), unit, number_format)})
