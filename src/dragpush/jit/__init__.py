"""Compiling functions with Numba: the decorators, their cache, and vector instructions."""
