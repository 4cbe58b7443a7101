"""Routes that design and publish exams, and say who may sit them."""
