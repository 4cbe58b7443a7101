"""The pages that a panellist's link opens."""
