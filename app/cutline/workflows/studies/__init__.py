"""Studies that anyone can rerun."""
