"""The command line."""

import gc
import os
import sys
from contextlib import suppress
from typing import NoReturn


def main() -> NoReturn:
    # The matrices are small: a pool of BLAS threads would take longer to start than to use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and the index are many objects that live to the end; looking for cycles among them is wasted time.
    gc.set_threshold(100_000)
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"}.intersection(sys.argv):
        # A hook runs on every edit, and cannot afford to import the other commands.
        from codemoor.hooks import answer

        answer(" ".join(sys.argv[2:]))
        os._exit(0)
    from codemoor.cli.commands import run

    code = run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    # Everything is on disk by now, and a thread that is still loading the model or serving a call must not delay this.
    os._exit(code)
