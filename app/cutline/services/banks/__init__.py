"""Banks, their items and their calibrations."""
