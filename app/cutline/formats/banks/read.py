"""Read an item bank in any format, told apart by content."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from cutline.errors import InvalidInput
from cutline.formats.banks.collect import BankFile, Reading, Skipped
from cutline.formats.banks.detect import read_upload
from cutline.formats.banks.table.columns import COLUMNS, UnknownColumns
from cutline.formats.io.media import Media
from cutline.wording import listed

if TYPE_CHECKING:
    from cutline.engine.model.calibration import Calibration, ItemParameters

__all__ = ["COLUMNS", "BankFile", "Media", "Skipped", "UnknownColumns", "read_bank"]


def read_bank(data: bytes, filename: str, mapping: Mapping[str, str] | None = None) -> BankFile:
    """Read a file's items. `mapping` gives Cutline's name for each column that it cannot tell.

    An item that cannot be used is listed in `skipped`, so `items` may be empty.
    """
    reading = Reading(filename)
    read_upload(data, mapping or {}, reading)
    if not reading.entries and not reading.skipped:
        raise InvalidInput(f"{filename} holds no items.")
    items = reading.finish()
    names = {item.name for item in items}
    if strangers := sorted({enemy for item in items for enemy in item.enemies} - names):
        reading.warnings.append(f"These enemies are not items in the file: {listed(strangers)}.")
    reviews = {entry.item.name: entry.review for entry in reading.entries if entry.review}
    calibration = _calibration(reading)
    return BankFile(items, calibration, reading.media, reading.skipped, reading.warnings, reviews)


def _calibration(reading: Reading) -> "Calibration | None":
    calibrated = {entry.item.name for entry in reading.entries if entry.parameters}
    if not calibrated:
        return None
    from cutline.engine.model.calibration import Calibration

    if bare := [entry.where for entry in reading.entries if not entry.parameters]:
        reading.warnings.append(f"Items without parameters are not calibrated ({listed(bare)}).")
    items = tuple(
        entry.parameters.model_copy(
            update={
                "item": entry.item.name,
                "topic": entry.item.topic,
                "testlet": entry.item.testlet,
                "dimension": entry.item.dimension,
                "enemies": tuple(enemy for enemy in entry.item.enemies if enemy in calibrated),
            }
        )
        for entry in reading.entries
        if entry.parameters
    )
    if len({(item.p is None, item.slopes is None) for item in items}) > 1:
        raise InvalidInput(f"{reading.filename}: its sheets hold different kinds of parameters.")
    if reading.levels:
        return Calibration(
            kind="level_table", method="imported", items=items, levels=reading.levels
        )
    dimensions = _dimensions(items, reading.filename)
    return Calibration(kind="irt", method="imported", items=items, dimensions=dimensions)


def _dimensions(items: "tuple[ItemParameters, ...]", filename: str) -> tuple[str, ...]:
    names = [name for item in items for name in item.slopes or (item.dimension,) if name]
    if names and (lacking := [item.item for item in items if not (item.slopes or item.dimension)]):
        raise InvalidInput(
            f"{filename}: some items have a dimension, but not {listed(lacking)}. "
            "Give every item one, or none."
        )
    return tuple(dict.fromkeys(names))
