"""The FastAPI app and what its parts share."""
