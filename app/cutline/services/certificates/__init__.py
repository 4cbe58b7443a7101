"""Certificates that results earn."""
