"""What became of attempts: reading them, exporting them, and what staff may change."""
