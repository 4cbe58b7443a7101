"""Measurement and decisions on numpy arrays."""
