"""Product rules and queries: plain functions over a connection, one module per use."""
