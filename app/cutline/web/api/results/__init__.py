"""Routes that read results and act on them."""
