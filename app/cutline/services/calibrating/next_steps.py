"""What a bank's owner should do next, on the way from a file to an adaptive exam."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from cutline.engine.analysis.items import ENOUGH_ANSWERS
from cutline.engine.placement.names import Proposal
from cutline.services.banks import calibrations, overview
from cutline.services.banks.calibrations import CalibrationSummary
from cutline.services.banks.overview import BankDetail
from cutline.services.calibrating import pilots
from cutline.services.calibrating.pilots import Pilot
from cutline.services.calibrating.placement import proposal_for

Step = Literal[
    "add_items", "upload_answers", "pilot", "gather", "calibrate", "design", "recalibrate", "follow"
]


@dataclass(frozen=True)
class Stage:
    bank: BankDetail
    pilots: list[Pilot]  # newest first
    calibration: CalibrationSummary | None  # the newest

    @property
    def attempts(self) -> int:
        return sum(pilot.attempts for pilot in self.pilots)

    @property
    def live(self) -> Pilot | None:
        """The exam that runs on the newest calibration."""
        newest = self.bank.calibration_id
        return next(
            (each for each in self.pilots if newest and each.calibration_id == newest), None
        )

    @property
    def proposal(self) -> Proposal | None:
        """The levels of a placement exam, where the questions have at least two."""
        proposal = proposal_for(self.bank)
        return proposal if sum(map(bool, proposal.questions)) > 1 else None

    @property
    def step(self) -> Step:
        if not self.bank.item_count:
            return "add_items"
        if self.calibration and self.bank.calibrated:
            if not self.live:
                return "design"
            unfinished = self.calibration.provisional or self.bank.calibrated < self.bank.item_count
            return (
                "recalibrate" if unfinished and self.live.attempts >= ENOUGH_ANSWERS else "follow"
            )
        if self.attempts >= ENOUGH_ANSWERS:
            return "calibrate"
        if self.pilots:
            return "gather"
        return "pilot" if self.bank.with_text else "upload_answers"


def stage(conn: Connection, bank_id: str) -> Stage:
    bank = overview.detail(conn, bank_id)
    newest = calibrations.summary(conn, bank.calibration_id) if bank.calibration_id else None
    return Stage(bank, pilots.of_bank(conn, bank_id), newest)
