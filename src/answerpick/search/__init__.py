"""Lexical and vector indexes: a query in, candidates out."""
