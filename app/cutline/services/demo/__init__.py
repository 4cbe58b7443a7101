"""The demo: two ready exams, and simulated people who have sat them."""
