"""The main job: a knowledge base that keeps its store and index in step, and answers questions."""
