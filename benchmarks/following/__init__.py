"""The parts of the benchmark that asks whether a note follows its code."""
