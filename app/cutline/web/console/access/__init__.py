"""Signing in, and managing staff and keys."""
