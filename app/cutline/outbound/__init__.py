"""Calls to LMSs and webhook receivers."""
