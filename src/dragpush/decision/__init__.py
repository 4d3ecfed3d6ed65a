"""Sparse rows and weights to scores, probabilities, answers and explanations."""
