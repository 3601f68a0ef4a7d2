"""A newcomer's environment, for trials that run `setup` and the hooks."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from codemoor.core.config import CODE_MODEL, DEFAULT_MODEL
from codemoor.retrieval.models import download_model, find_model


@contextmanager
def scratch_user(folder: Path) -> Iterator[None]:
    """An empty home, no program but git, and the models in its cache."""
    for model in (DEFAULT_MODEL, CODE_MODEL):
        if not find_model(model):
            download_model(model)
    home, programs = folder / "home", folder / "programs"
    for one in (home, programs):
        one.mkdir(parents=True)
    (programs / "git").symlink_to(shutil.which("git"))
    (home / ".gitconfig").write_text("[user]\nname = Test Author\nemail = author@example.com\n")
    cache = find_model(DEFAULT_MODEL).folder.parents[2]
    with patch.dict(os.environ, {"HOME": str(home), "PATH": str(programs), "HF_HUB_CACHE": str(cache)}, clear=True):
        yield
