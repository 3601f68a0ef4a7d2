"""A simple model of the store, for benchmarks/store_model.py and its test."""
