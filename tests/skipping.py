import os

import pytest


def skip_or_fail(reason):
    """For a program that this machine lacks. pytest's summary shows the reason, and CI may not skip."""
    if os.environ.get("CI", "").lower() in ("true", "1"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
