"""The graph of files and symbols: who contains, imports, calls, extends and implements whom."""
