"""Mail to many of an exam's people."""
