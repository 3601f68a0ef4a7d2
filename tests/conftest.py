import gc
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import postgres
import pytest
from browsing import find_chromium, served
from hypothesis import settings
from mock_services import MockService
from playwright.sync_api import sync_playwright
from skipping import skip_or_fail
from support import Folder, Home

import codemoor
from codemoor.core.config import CODE_MODEL, DEFAULT_MODEL
from codemoor.retrieval import cross_encoder

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_REAL_ENVIRONMENT = dict(os.environ)
_FOREIGN_VARIABLES = ("XDG_", "GIT_", "VOYAGE_", "CLAUDE", "CODEX_", "GEMINI_", "OCTOMIND_", "APPDATA", "LOCALAPPDATA")
_GIT_SETTINGS = "[maintenance]\nauto = false\n[user]\nname = Test Author\nemail = author@example.com\n"
_FETCH = """
import sys
from codemoor.retrieval import cross_encoder, models
if (name := sys.argv[1]) == cross_encoder.MODEL:
    cross_encoder._downloaded() or [models.download_file(name, file) for file in models.SOURCE_FILES]
else:
    models.find_model(name) or models.download_model(name)
print(models.hub_snapshot(name).parent.parent)
"""


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since tests also wait."""
    return (yield) + 1


def pytest_collection_finish():
    gc.freeze()  # The modules and the tests live to the end, so no search for cycles need visit them.


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """No test sees the user's files, and none has a model or a network unless it asks for `model`."""
    user = tmp_path / "user"
    user.mkdir()
    (user / ".gitconfig").write_text(_GIT_SETTINGS)
    for name in [name for name in os.environ if name.startswith((*_FOREIGN_VARIABLES, "GITHUB_", "GH_", "PG"))]:
        monkeypatch.delenv(name)
    # Without a key nothing is sent. A test that sets one, and no address, fails here and reaches no service.
    for address in ("_VOYAGE_URL", "_ATLAS_URL"):
        monkeypatch.delattr(f"codemoor.retrieval.services.{address}")
    monkeypatch.delattr("codemoor.ingest.github_api._PUBLIC_API")
    for name, value in {
        # A child process still has those addresses. Nothing can listen on this proxy's port.
        "https_proxy": "http://127.0.0.1:0",
        "no_proxy": "localhost,127.0.0.1,::1",
        "GH_PATH": tmp_path / "no-gh",
        "PGHOST": tmp_path / "no-postgres",
        "HOME": user,
        "USERPROFILE": user,
        "GIT_CONFIG_NOSYSTEM": "1",
        "CODEMOOR_HOME": tmp_path / "codemoor",
        "HF_HUB_CACHE": tmp_path / "models",
        "HF_HUB_OFFLINE": "1",
        "CODEMOOR_HOOK_SECONDS": "100",
        "CODEMOOR_INDEX_SECONDS": "inf",
    }.items():
        monkeypatch.setenv(name, str(value))


@cache
def _fetched(name):
    done = subprocess.run([sys.executable, "-c", _FETCH, name], env=_REAL_ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, f"The tests need the model {name}, and could not fetch it:\n{done.stderr}"
    return Path(done.stdout.strip())


@pytest.fixture
def add_model(scratch_home, tmp_path, monkeypatch):
    """A test has just the models that it asks for, whatever else this machine has downloaded."""
    (hub := tmp_path / "hub-cache").mkdir()
    monkeypatch.setenv("HF_HUB_CACHE", str(hub))
    return lambda name: (hub / _fetched(name).name).symlink_to(_fetched(name), target_is_directory=True)


@pytest.fixture
def model(add_model):
    add_model(DEFAULT_MODEL)


@pytest.fixture
def code_model(model, add_model):
    add_model(CODE_MODEL)


@pytest.fixture
def reranker(model, add_model):
    add_model(cross_encoder.MODEL)


@pytest.fixture
def service():
    mock = MockService()
    yield mock
    mock.stop()


@pytest.fixture
def user(scratch_home, tmp_path, monkeypatch):
    """The scratch home, with no client on PATH."""
    (programs := tmp_path / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(programs))
    return Home(Path(os.environ["HOME"]))


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def repo(tmp_path):
    return Folder(tmp_path / "repo").init()


@pytest.fixture
def payments(repo):
    repo.git("remote", "add", "origin", "git@example.com:acme/payments.git")
    return repo.copy_fixture("payments").commit()


@pytest.fixture
def project(repo):
    with codemoor.open(repo.root) as opened:
        yield opened


@pytest.fixture(scope="session")
def cluster():
    """Each xdist worker has its own, so a test may stop or kill it."""
    if not postgres.find_programs():
        skip_or_fail(postgres.MISSING)
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PG")]:
            patch.delenv(name)
        with postgres.Cluster() as started:
            yield started


@pytest.fixture
def database(cluster):
    """An empty database. `database.dsn()` is its administrator's, and `database.dsn(role)` a member's."""
    created = cluster.create_database()
    yield created
    cluster.start()
    cluster.drop_database(created)


@pytest.fixture(scope="module")
def browser():
    """For one module at a time: Playwright holds the thread's event loop, which other tests need."""
    with sync_playwright() as playwright:
        if not (program := find_chromium(playwright)):
            skip_or_fail("No Chromium was found or installed. Install it, or set CODEMOOR_TEST_CHROMIUM.")
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    """`visit(folder)` gives a tab on that project's page. A script error or an outside request fails the test."""
    problems = []
    with ExitStack() as stack:

        def visit(folder, **options):
            address = stack.enter_context(served(folder))
            site = address.partition("?")[0]
            tab = stack.enter_context(browser.new_context(base_url=site, **options)).new_page()
            tab.on("pageerror", lambda error: problems.append(str(error)))
            tab.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
            tab.on("request", lambda request: request.url.startswith(site) or problems.append(request.url))
            tab.goto(address)
            return tab

        yield visit
    assert problems == []
