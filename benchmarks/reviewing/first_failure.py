"""A pytest plugin: runs the tests listed in $WANTED, each file up to its first failure, and prints those files."""

import os
from pathlib import Path

import pytest

_failed: set[str] = set()


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    wanted = set(Path(os.environ["WANTED"]).read_text(encoding="utf-8").split("\n"))
    items[:] = [item for item in items if item.nodeid in wanted]


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.nodeid.partition("::")[0] in _failed:
        pytest.skip()


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.failed:
        _failed.add(report.nodeid.partition("::")[0])


def pytest_unconfigure() -> None:
    print("".join(f"\nCAUGHT {path}" for path in sorted(_failed)))
