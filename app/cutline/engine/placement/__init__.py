"""Placement with no pilot: a scale and a calibration from the levels that questions carry."""
