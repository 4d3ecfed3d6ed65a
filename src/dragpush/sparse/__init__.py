"""Sparse rows, weight tables, and operations on them."""
