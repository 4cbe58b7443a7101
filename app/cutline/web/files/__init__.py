"""Files that the API, the console and examinees' pages all send."""
