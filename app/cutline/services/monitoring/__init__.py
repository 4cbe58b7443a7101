"""Screening sittings and watching banks."""
