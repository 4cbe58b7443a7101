"""Banks, their items and their calibrations. All show keys, so none is open to viewers."""
