"""Sitting an exam.

One locking rule: whatever changes an attempt first locks it through `records.lock`. Whatever
creates one locks the enrolment, and does so before it locks any attempt.
"""
