"""The examinee's pages."""
