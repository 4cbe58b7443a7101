"""The pages from which mail is previewed and sent."""
