"""Publishing exams, and the settings under which they are sat."""
