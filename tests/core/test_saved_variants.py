"""Each format as people save it gives what the clean file gives."""

import json

import pytest
from fuzzing import samples
from support import configure, home, note_file

import codemoor
from codemoor.core.config import load_config
from codemoor.core.errors import Notices
from codemoor.setup.settings import current_settings
from codemoor.team.state import joined_databases, read_ledger

SAVED = {
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16, big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "no last line end": lambda text: text.rstrip().encode(),
    "blank lines around": lambda text: f"\n{text.rstrip()}  \n\n".encode(),
}
CODE = samples.CODE | {
    "uses.py": "import flask, numpy, rich, six, tqdm\nimport attr\n",
    "cmd/tax/tax.go": "package tax\n\nfunc Rate() {}\n",
    "src/lib.rs": "pub mod tax { pub fn rate() {} }\n",
    "vendor/a.py": "def vendored(): pass\n",
    "build/a.py": "def built(): pass\n",
}


def assert_read_alike(file, text, read):
    """The file must matter to what is read, or every variant would pass."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.unlink(missing_ok=True)
    without = read()
    file.write_bytes(text.encode())
    clean, found = read(), {}
    assert clean != without
    for name, save in SAVED.items():
        file.write_bytes(save(text))
        found[name] = read()
    assert found == dict.fromkeys(SAVED, clean)


def alerts(project):
    drift = project.drift()
    return [(alert.axis, alert.name) for alert in drift.alerts], drift.warnings


def edges(path):
    return lambda project: project.graph("get-relationships", node_id=path).edges


def files(project):
    return [file.path for file in project.signatures("**/*.py").files]


PROJECT_FILES = {
    **dict.fromkeys(("pyproject.toml", "requirements.txt", "setup.cfg", "setup.py", "Pipfile"), alerts),
    **dict.fromkeys(("environment.yml", "package.json", ".env.example", "schema.prisma"), alerts),
    "tsconfig.json": edges("web/app.ts"),
    "go.mod": edges("cmd/main.go::main"),
    "Cargo.toml": edges("src/main.rs::main"),
    ".codemoor.toml": files,
    ".gitignore": files,
}
TEXTS = samples.MANIFESTS | samples.DECLARATIONS | samples.PROJECT_SETTINGS


@pytest.fixture
def shop(repo):
    for path, code in (CODE | {"requirements-dev.txt": "pytest\n"}).items():
        repo.write(path, code)
    return repo


@pytest.mark.parametrize("path", PROJECT_FILES)
def test_a_file_of_the_project(path, shop, project):
    assert_read_alike(shop.root / path, TEXTS[path], lambda: PROJECT_FILES[path](project))


@pytest.mark.parametrize(
    "path", ["pyproject.toml", "requirements.txt", "package.json", ".env.example", "schema.prisma"]
)
def test_a_declaration_in_two_encodings_is_named(path, shop, project):
    shop.write(path, TEXTS[path].encode() + "more\r\n".encode("utf-16-le"))
    assert [warning for warning in project.drift().warnings if warning.startswith(path) and "binary" in warning]


def test_an_ignore_file_in_two_encodings_still_hides(shop, project):
    shop.write(".gitignore", b"build/\n" + "vendor/\r\n".encode("utf-16-le"))
    assert files(project) == ["pay/billing.py", "uses.py"]


def test_settings_in_another_letter_case(shop, project):
    shop.write(".codemoor.toml", 'EXCLUDE = ["vendor", "build"]')
    configure('Hook-Budget = 900\nRECALL_MODE = "Local"')
    config = load_config(Notices())
    assert (files(project), config.hook_budget, config.recall_mode) == (["pay/billing.py", "uses.py"], 900, "local")


@pytest.mark.parametrize("path", samples.RULES)
def test_a_rule_file(path, repo, project):
    def proposed():
        project.ingest(str(repo.root))
        found = sorted((one.title, one.content, one.related_files) for one in project.proposals().proposals)
        for file in (home() / "state").glob("proposals/**/*.md"):
            file.unlink()
        return found

    repo.write("pay/billing.py", samples.CODE["pay/billing.py"])
    repo.write("AGENTS.md", "")
    assert_read_alike(repo.root / path, samples.RULES[path], proposed)


def test_the_settings():
    assert_read_alike(home() / "config.toml", samples.SETTINGS, current_settings)


def test_a_shared_note(repo, project):
    assert_read_alike(repo.root / ".codemoor/memories/handwritten.md", samples.NOTE, project.remember)


def test_a_workspace_file(repo, project):
    def recalled():
        with codemoor.open(repo.root) as reopened:
            return reopened.remember()

    file = note_file(project.memorize("Keep it").memory.id).with_name("workspace.yaml")
    assert_read_alike(file, file.read_text(), recalled)


def test_a_subscription(project, tmp_path):
    (tmp_path / "handbook").mkdir()
    project.box("add", str(tmp_path / "handbook"))
    (file,) = (home() / "state/boxes").glob("*.json")
    assert_read_alike(file, file.read_text(), project.box)


@pytest.mark.parametrize("path", samples.TEAM_STATE)
def test_the_state_of_a_team(path):
    file, text = home() / "state/team" / path, json.dumps(json.loads(samples.TEAM_STATE[path]), indent=2)
    assert_read_alike(file, text, lambda: (joined_databases(load_config(Notices())), read_ledger(file)))
