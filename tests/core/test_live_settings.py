"""Settings that change while a project is open."""

import pytest
from support import configure, symbols

import codemoor


def test_exclude_holds_from_the_next_call(repo, project):
    repo.write("open.py", "def shown():\n    pass\n")
    secret = repo.write("private/x.py", "def hidden():\n    pass\n")
    everything = symbols(project)
    assert "hidden" in str(project.knowledge("read", source=str(secret), confined=True))
    configure('exclude = ["private/"]')
    assert "hidden" not in str(symbols(project)) and "shown" in str(symbols(project))
    with pytest.raises(codemoor.InputError):
        project.knowledge("read", source=str(secret), confined=True)
    configure("")
    assert symbols(project) == everything and "hidden" in str(everything)
