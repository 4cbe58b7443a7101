"""What an LMS, and the people in its courses, open."""
