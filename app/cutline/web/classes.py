"""What the console and the API both read from a class in a thread."""

from functools import partial

from anyio import to_thread
from fastapi import Response

from cutline.db.database import Database, ThreadReads
from cutline.formats.io.write_table import csv_chunks
from cutline.services.classes import classes, grid, questions
from cutline.services.classes.questions import HardQuestion
from cutline.web.files.downloads import download


async def grid_file(
    db: Database, class_id: str, search: str, *, for_excel: bool = False
) -> Response:
    name = (await db.read(classes.get, class_id)).name
    rows = (await db.read(grid.of, class_id, search)).table()
    return download(csv_chunks(rows, for_excel=for_excel), f"{name} topics.csv")


async def hardest_questions(
    db: Database, class_id: str, exam_id: str, *, with_keys: bool
) -> list[HardQuestion]:
    read = partial(questions.hardest, ThreadReads(db), class_id, exam_id, with_keys=with_keys)
    return await to_thread.run_sync(read)
