"""From marked answers to a calibration."""
