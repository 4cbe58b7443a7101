"""Watch a calibrated bank: its items, its cohort and its exposure."""
