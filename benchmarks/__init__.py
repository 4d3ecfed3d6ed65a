"""Measurements beside other tools. They need a folder of corpora: see docs/benchmarks.md."""
