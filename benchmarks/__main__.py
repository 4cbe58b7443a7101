"""Run every benchmark, or those named: `python -m benchmarks [NAME ...]`."""

import os
import subprocess
import sys

NAMES = (
    "engine",
    "early_finish",
    "tricks",
    "calibration",
    "imports",
    "answers",
    "long_attempts",
    "cohort",
    "features",
    "grid",
    "history",
    "joins",
    "mail",
    "report",
    "report_truth",
    "placement",
    "screening",
    "standards",
    "watch",
)

for name in sys.argv[1:] or NAMES:
    one_thread = dict.fromkeys(
        ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"), "1"
    )
    subprocess.run(
        [sys.executable, "-m", f"benchmarks.{name}"], env=os.environ | one_thread, check=True
    )
