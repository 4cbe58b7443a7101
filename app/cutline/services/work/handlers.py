"""Every kind of job: its request, and the function that carries it out."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from cutline.services.banks import calibrating, importing
from cutline.services.exams import publishing
from cutline.services.work.run import Run

HANDLERS: dict[type[BaseModel], Callable[[Run, Any], BaseModel]] = {
    importing.ImportBank: importing.import_bank,
    calibrating.CalibrateFromFile: calibrating.calibrate_from_file,
    publishing.PublishExam: publishing.publish_exam,
}
