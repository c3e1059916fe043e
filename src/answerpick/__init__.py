"""Pick the right answer from text that people have already written."""
