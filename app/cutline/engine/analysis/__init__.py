"""What the answers say about each item."""
