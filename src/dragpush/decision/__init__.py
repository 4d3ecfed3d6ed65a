"""Sparse rows and weights to scores and labels."""
