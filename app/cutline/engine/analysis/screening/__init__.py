"""Screening a sitting for similar answers and implausible speed. A flag asks a person to look."""
