"""Whether two questions ask the same thing, and groups of those that do. Two jobs stand on it."""
