"""Work that runs outside requests."""
