"""Cutline decides which level a person is at, in as few questions as the evidence allows."""
