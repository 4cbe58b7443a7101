"""A form's values and errors, so that a refused form comes back as it was typed."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar
from urllib.parse import parse_qsl, urlencode

from fastapi import Query, Request, UploadFile
from pydantic import BaseModel, ValidationError
from starlette import datastructures
from starlette.datastructures import FormData

from cutline.errors import Conflict, InvalidInput, TooLarge
from cutline.web.console.sending.staleness import StalePage
from cutline.wording import sentence_about

Model = TypeVar("Model", bound=BaseModel)

# A search, filter or cursor in a page's address.
Typed = Annotated[str, Query(max_length=200)]

# Fields whose names are not what their pages call them.
_LABELS = {
    "extra_minutes": "extra time",
    "extra_plays": "number of extra plays",
    "frame_origins": "list of websites",
    "joins_per_day": "most people in 24 hours",
    "max_plays": "number of plays",
    "item_count": "number of questions",
    "max_attempts": "number of attempts",
    "min_items": "fewest questions",
    "retake_wait_days": "wait before a retake",
    "time_limit_minutes": "time limit",
    "trial_rate": "share of trial questions",
    "url": "address",
}


@dataclass
class Form:
    data: FormData = field(default_factory=FormData)
    errors: dict[str, str] = field(default_factory=dict)  # by field; "" for the whole form

    @classmethod
    async def posted(cls, request: Request) -> "Form":
        return cls(await request.form())

    @classmethod
    def showing(cls, values: Mapping[str, object]) -> "Form":
        return cls(FormData([(name, str(v)) for name, v in values.items() if v is not None]))

    @property
    def status(self) -> int:
        return 422 if self.errors else 200

    def __getitem__(self, name: str) -> str:
        value = self.data.get(name, "")
        return value if isinstance(value, str) else ""

    def all(self, name: str) -> list[str]:
        return [value for value in self.data.getlist(name) if isinstance(value, str)]

    def file(self, name: str) -> UploadFile | None:
        value = self.data.get(name)
        if isinstance(value, datastructures.UploadFile) and value.filename:
            return UploadFile(value.file, size=value.size, filename=value.filename)
        return None

    def as_shown(self) -> str:
        """For a hidden field `shown`, from which `brought_up_to_date` tells what was touched."""
        return urlencode({name: self[name] for name in self.data})

    def brought_up_to_date(self, stored: "Form") -> "Form":
        """Fields that were not touched take what is stored now, so an old page undoes nothing."""
        if not self["shown"]:
            return self
        shown = dict(parse_qsl(self["shown"]))
        typed = {
            name: self[name]
            for name in self.data
            if self[name].splitlines() != shown.get(name, "").splitlines()
        }
        return Form.showing({**stored.data, **typed})

    def parse(self, model: type[Model], **others: Any) -> Model:
        """Build `model` from the fields of the same names. An empty field takes its default."""
        typed = {name: self[name].strip() for name in model.model_fields if self[name].strip()}
        return model.model_validate(typed | others)

    @contextmanager
    def collecting_errors(self, field_name: str = "") -> Iterator[None]:
        """Return from inside this block on success; after it, show the form again."""
        try:
            yield
        except ValidationError as error:
            for fault in error.errors():
                name = str(fault["loc"][0]) if fault["loc"] else field_name
                self.errors.setdefault(name, _in_words(name, fault))
        except StalePage as error:
            self.errors[""] = error.message
        except (InvalidInput, Conflict, TooLarge) as error:
            self.errors[field_name] = error.message


def _in_words(name: str, fault: Mapping[str, Any]) -> str:
    label = _LABELS.get(name) or name.replace("_", " ")
    if fault["type"] == "missing":
        return f"Enter the {label}."
    if fault["type"] == "too_short":
        return f"Choose at least one of the {label}."
    return sentence_about(f"The {label or 'form'}", fault)


def web_address(typed: str) -> str:
    """With the `https://` that people leave off. Anything else stays as it is, to be checked."""
    return f"https://{typed}" if re.match(r"[\w-]+(\.[\w-]+)+([/?#]|$)", typed) else typed
