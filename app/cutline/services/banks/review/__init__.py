"""Drafts, their approval, and what staff say about them."""
