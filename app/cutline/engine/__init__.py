"""Measurement and decisions on numpy arrays: no database, HTTP, clock or file."""

from cutline.engine.cohorts import Cohort, recorded_cohort, simulated_cohort
from cutline.engine.curve import ITEM_COSTS, CurvePoint, trace_curve
from cutline.engine.design import Design, parse_design, revise
from cutline.engine.exact import exact_loss
from cutline.engine.exposure import control_exposure
from cutline.engine.live import Turn, advance
from cutline.engine.parameters import Calibration, ItemParameters
from cutline.engine.procedure import Procedure, prepare
from cutline.engine.publishing import Figures, Publication, publish
from cutline.engine.responses import NOT_GIVEN, Responses
from cutline.engine.simulation import Outcomes, simulate
from cutline.engine.summary import Summary, summarise
from cutline.engine.verdicts import DimensionEstimate, Verdict, classify, classify_sheets

__all__ = [
    "ITEM_COSTS",
    "NOT_GIVEN",
    "Calibration",
    "Cohort",
    "CurvePoint",
    "Design",
    "DimensionEstimate",
    "Figures",
    "ItemParameters",
    "Outcomes",
    "Procedure",
    "Publication",
    "Responses",
    "Summary",
    "Turn",
    "Verdict",
    "advance",
    "classify",
    "classify_sheets",
    "control_exposure",
    "exact_loss",
    "parse_design",
    "prepare",
    "publish",
    "recorded_cohort",
    "revise",
    "simulate",
    "simulated_cohort",
    "summarise",
    "trace_curve",
]
