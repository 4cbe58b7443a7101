"""The technical report."""
