"""What goes out in the organisation's name: its look, and certificates."""
