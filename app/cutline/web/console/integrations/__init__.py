"""Settings for the systems that Cutline talks to."""
