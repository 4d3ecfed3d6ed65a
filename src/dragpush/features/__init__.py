"""Tokens to sparse rows: the vocabulary, its weighting, and the Featurizer."""
