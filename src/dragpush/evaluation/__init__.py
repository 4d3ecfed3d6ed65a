"""Judging models and labels: evaluate, compare, audit and the report."""
