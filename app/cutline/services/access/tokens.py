"""Secrets that are handed out."""

import hashlib
import secrets


def new_token() -> str:
    return secrets.token_urlsafe(24)


def token_hash(token: str) -> str:
    """A fast hash is enough: 192 random bits cannot be searched for, as a password can."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
