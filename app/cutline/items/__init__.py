"""Item types, marking and safe HTML."""
