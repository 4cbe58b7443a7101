"""The page that `cutline demo` adds to the app."""
