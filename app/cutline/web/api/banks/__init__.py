"""Routes for banks, their items, their calibrations and their standards."""
