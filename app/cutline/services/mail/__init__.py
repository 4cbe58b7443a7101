"""Writing mail and sending it through the outbox."""
