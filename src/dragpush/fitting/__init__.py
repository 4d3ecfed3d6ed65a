"""Drives a learner over passes and blocks."""
