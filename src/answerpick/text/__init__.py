"""Normalising, terms, passages and language."""
