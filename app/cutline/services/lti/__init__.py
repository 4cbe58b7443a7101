"""Cutline as an LTI 1.3 tool. The standard calls an LMS a platform."""
