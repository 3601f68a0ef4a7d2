"""Runs native work on another core. Importing an executor would take as long as embedding several texts."""

import threading
from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")


def meanwhile(work: Callable[[], _Result]) -> Callable[[], _Result]:
    """Starts the work, and returns the function that waits for its result or raises its error."""
    results: list[_Result] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)

    def result() -> _Result:
        thread.join()
        if errors:
            raise errors[0]
        return results[0]

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return result
