"""Routes that sit an attempt."""
