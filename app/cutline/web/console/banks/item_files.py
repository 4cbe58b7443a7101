"""The pictures and sounds of the form that edits an item.

File N has the fields `file_N` (a new upload), `media_N` (a stored one), `description_N` and
`remove_N`. A file is stored as soon as it arrives, so a form that is refused still has it.
"""

import re
from collections.abc import Mapping

from starlette.datastructures import FormData

from cutline.errors import InvalidInput, NotFound
from cutline.services.banks import attachments, media
from cutline.services.banks.attachments import KINDS, Attachment
from cutline.web.console.forms import Form
from cutline.web.context import Runtime
from cutline.web.files.media import store_media

_FILE_FIELD = re.compile(r"(?:file|media|description|remove)_([1-9][0-9]{0,2})")
_STORED = re.compile(rf"({'|'.join(KINDS)})/([0-9a-f]{{64}})")


def fields_of(files: Mapping[int, Attachment]) -> dict[str, str]:
    fields = {}
    for number, file in files.items():
        fields[f"media_{number}"] = f"{file.kind}/{file.digest}"
        fields[f"description_{number}"] = file.description
    return fields


def files_in(form: Form) -> dict[int, Attachment]:
    stored = {number: _STORED.fullmatch(form[f"media_{number}"]) for number in _numbers(form)}
    return {
        number: Attachment(found[2], found[1], form[f"description_{number}"].strip())
        for number, found in stored.items()
        if found
    }


async def with_files_stored(context: Runtime, sent: Form) -> Form:
    """The form as it would be shown again. A file that no text names goes under the question."""
    files, removed = files_in(sent), {n for n in _numbers(sent) if sent[f"remove_{n}"]}
    for number in _numbers(sent):
        with sent.collecting_errors(f"file_{number}"):
            if upload := sent.file(f"file_{number}"):
                removed.discard(number)
                new = await store_media(context, upload)
                kind, description = (
                    new.content_type.partition("/")[0],
                    sent[f"description_{number}"],
                )
                files[number] = Attachment(new.digest, kind, description.strip())
            elif number in removed:
                files.pop(number, None)
            elif number in files:
                files[number] = await _still_stored(context, files.pop(number))
    texts = {
        name: attachments.without(sent[name], removed)
        for name in sent.data
        if not _FILE_FIELD.fullmatch(name)
    }
    for number in sorted(files.keys() - attachments.numbers_in("\n".join(texts.values()))):
        texts["question"] = f"{texts.get('question', '').rstrip()}\n{attachments.tag(number)}"
    kept = {f"description_{n}": sent[f"description_{n}"] for n in {*_numbers(sent)} - removed}
    return Form(FormData(texts | kept | fields_of(files)), sent.errors)


async def _still_stored(context: Runtime, file: Attachment) -> Attachment:
    await context.db.write(media.hold, file.digest, context.now())
    try:
        await context.db.read(media.get, file.digest)
    except NotFound:
        raise InvalidInput("That file is no longer here. Choose it again.") from None
    return file


def _numbers(form: Form) -> list[int]:
    return sorted({int(found[1]) for found in map(_FILE_FIELD.fullmatch, form.data) if found})
