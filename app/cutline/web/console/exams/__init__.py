"""Designing, publishing and delivering exams."""
