"""Seeded mutation of valid samples, for benchmarks/fuzz.py and its test."""
