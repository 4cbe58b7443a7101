"""Mail as bytes, and the SMTP server that takes it."""
