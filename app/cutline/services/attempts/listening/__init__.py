"""Sounds and films in an attempt."""
