"""Screening an exam's attempts, and the flags that it leaves for staff."""
