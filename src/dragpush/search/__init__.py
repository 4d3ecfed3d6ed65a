"""Ranked search with relevance feedback."""
