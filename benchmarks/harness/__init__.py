"""What the benchmarks share."""

import os

# Quality is measured on a whole index, however busy the machine is. scaling/first_calls.py measures partial answers.
os.environ["CODEMOOR_INDEX_SECONDS"] = "inf"
