"""Features of a question and its candidates, the ranker that weighs them, and the decision."""
