"""Every kind of job: its request, and the function that carries it out."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from cutline.services.banks import deleting, exporting, importing
from cutline.services.banks.review import approving, shuffling
from cutline.services.calibrating import calibrating, placement, scoring
from cutline.services.classes import places, pupils
from cutline.services.corrections import bulk_actions, key_correction, marking_changes
from cutline.services.erasure import erasure
from cutline.services.exam_admin import (
    archiving,
    previewing,
    publishing,
    shortening,
    standard_marks,
)
from cutline.services.exams import designing
from cutline.services.mailings import sending
from cutline.services.monitoring.screening import screenings
from cutline.services.monitoring.watch import watching
from cutline.services.reporting import making
from cutline.services.rosters import rosters
from cutline.services.standards import rounds, studies
from cutline.services.work import jobs
from cutline.services.work.run import Run
from cutline.services.worker import leftovers

HANDLERS: dict[type[jobs.JobRequest], Callable[[Run, Any], BaseModel]] = {
    importing.ImportBank: importing.import_bank,
    exporting.ExportBank: exporting.export,
    approving.ApproveAll: approving.approve_all,
    shuffling.ShuffleBank: shuffling.shuffle_bank,
    watching.WatchBank: watching.watch_bank,
    deleting.DeleteBank: deleting.delete_bank,
    calibrating.CalibrateFromFile: calibrating.calibrate_from_file,
    calibrating.CalibrateFromAttempts: calibrating.calibrate_from_attempts,
    calibrating.CalibrateFromDifficulty: calibrating.calibrate_from_difficulty,
    placement.PublishPlacement: placement.publish_placement,
    placement.RefinePlacement: placement.refine_placement,
    scoring.ScoreSheets: scoring.score_sheets,
    publishing.PublishExam: publishing.publish_exam,
    previewing.PreviewExam: previewing.preview_exam,
    shortening.ShortenExam: shortening.shorten_exam,
    studies.StartStudy: studies.start,
    rounds.CloseRound: rounds.close,
    standard_marks.UseStandard: standard_marks.use_standard,
    archiving.DeleteExam: archiving.delete_exam,
    designing.CompareDesigns: designing.compare_designs,
    designing.TraceCurve: designing.trace,
    designing.AdviseDesign: designing.advise_design,
    erasure.EraseExaminee: erasure.erase_examinee,
    rosters.InviteRoster: rosters.invite_roster,
    pupils.AddPupils: rosters.invite_roster,
    sending.SendMail: sending.send_mail,
    places.GiveExam: places.give_exam,
    places.TakeExamBack: places.take_exam_back,
    places.DeleteClass: places.delete_class,
    key_correction.CorrectKey: key_correction.correct_key,
    key_correction.FinishRescoring: key_correction.finish_rescoring,
    bulk_actions.ActOnMany: bulk_actions.act_on_many,
    marking_changes.MarkAgain: marking_changes.mark_again,
    making.MakeReport: making.make_report,
    screenings.ScreenExam: screenings.screen_exam,
    jobs.ClearLeftovers: leftovers.clear_leftovers,
}
