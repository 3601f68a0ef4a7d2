"""Which change a review is about, the drift that it introduced, and how a pull request shows it."""

import re
import shlex
import sys
from pathlib import Path

import pytest
import yaml
from action_runner import ACTION, ROOT, check_out, run_action
from markdown_it import MarkdownIt
from support import Folder

import codemoor

PAY = "def retries():\n    return 3\n\n\ndef refund():\n    return 1\n"
CART = "from pay import refund\n\n\ndef cancel():\n    return refund()\n"
TOKEN = "ghp_" + "aB3dE5gH7jK9" * 3
needs_bash = pytest.mark.skipif(sys.platform == "win32", reason="The action's steps are run with bash.")


@pytest.fixture
def shop(repo):
    repo.write(".env.example", "RATE=3\n")
    repo.write("pay.py", PAY)
    repo.write("cart.py", CART)
    return repo.commit()


def note_on_retries(project, text="A payment gets 3 retries", path="pay.py"):
    return project.memorize(text, evidence=[{"path": path, "lines": "2"}]).memory.id


def reviewed(folder, **arguments):
    with codemoor.open(folder.root) as project:
        return project.review(**arguments)


def on_topic(repo):
    repo.git("switch", "-qc", "topic")
    repo.write("topic.py", "A = 1\n")
    return repo.commit()


def cloned(repo, folder, *options):
    repo.git("clone", "-q", *options, repo.root.as_uri(), str(folder))
    return Folder(folder)


def drift(project):
    return [(alert.name, alert.used.path) for alert in project.review().alerts]


@pytest.mark.parametrize("default", ["main", "master", "trunk"])
def test_the_change_starts_where_head_left_the_default_branch(default, shop, project):
    shop.git("branch", "-M", default)
    on_topic(shop).git("switch", "-q", default)
    shop.write("later.py", "B = 1\n")
    shop.commit().write("draft.py", "C = 1\n")
    assert project.review().files == ["draft.py"]
    for switch in (("topic",), ("--detach",)):
        shop.git("switch", "-q", *switch)
        assert project.review().files == ["draft.py", "topic.py"]
    assert project.review(since="HEAD").files == ["draft.py"]


def test_the_remote_names_the_default_branch_and_may_be_ahead(shop, tmp_path, monkeypatch):
    shop.git("branch", "-M", "develop")
    shop.git("branch", "release")
    clone = cloned(shop, tmp_path / "clone")
    shop.write("later.py", "B = 1\n")
    shop.commit()
    clone.git("fetch", "-q")
    clone.git("switch", "-q", "--detach", "origin/develop")
    assert reviewed(on_topic(clone)).files == ["topic.py"]
    assert reviewed(clone, since="release").files == ["later.py", "topic.py"]
    monkeypatch.setenv("GITHUB_BASE_REF", "release")
    assert reviewed(clone).files == ["later.py", "topic.py"]


def test_a_shallow_clone_never_passes_for_an_empty_change(shop, tmp_path):
    on_topic(shop).git("switch", "-q", "main")
    clone = cloned(shop, tmp_path / "clone", "--depth=1", "--branch=topic")
    done = clone.run("review", "--check")
    assert (done.returncode, "--unshallow" in done.stdout) == (4, True)
    clone.git("fetch", "-q", "--depth=1", "origin", "main:refs/remotes/origin/main")
    with pytest.raises(codemoor.InputError, match="shallow") as error:
        reviewed(clone)
    clone.git(*shlex.split(re.search(r"`git (fetch .*?)`", str(error.value))[1]))
    assert reviewed(clone).files == ["topic.py"]


def test_a_partial_clone_says_what_it_lacks(shop, tmp_path):
    shop.git("config", "uploadpack.allowFilter", "true")
    shop.replace("pay.py", "return 3", "return 5")
    clone = cloned(shop.commit(), tmp_path / "clone", "--filter=blob:none")
    (gap, *_) = reviewed(clone, since="HEAD~").unchecked
    clone.git(*re.search(r"`git (diff \w+)`", gap)[1].split())
    assert reviewed(clone, since="HEAD~").unchecked == []


def test_references_that_name_no_commit(shop, project):
    for reference in ("nowhere", "--all", "--output=written", "main..HEAD", "^main", "HEAD:pay.py", "HEAD~9", "a\0b"):
        with pytest.raises(codemoor.InputError):
            project.review(since=reference)
    assert shop.git("status", "--porcelain") == ""


def test_no_commit_no_git_and_a_subfolder(repo, project, tmp_path):
    repo.write("api/pay.py", PAY)
    assert project.review().files == project.review(since="HEAD").files == ["api/pay.py"]
    assert reviewed(Folder(repo.root / "api")).files == ["api/pay.py"]
    with pytest.raises(codemoor.InputError, match="not in a git repository"):
        reviewed(Folder(tmp_path / "plain"))


def test_what_git_and_the_index_list_differently_is_no_change(shop, project, tmp_path):
    library = Folder(tmp_path / "library").init()
    library.write("library.py", "A = 1\n")
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.commit().root.as_uri(), "library")
    shop.write(".codemoor.toml", 'exclude = ["private"]\n')
    shop.write("private/plan.py", "A = 1\n")
    shop.write("far/away.py", "A = 1\n")
    project.share([note_on_retries(project)])
    shop.commit().git("sparse-checkout", "set", "--no-cone", "/*", "!/far")
    shop.write("pay.py", PAY.replace("\n", "\r\n").encode())
    assert project.review().files == []
    shop.git("rm", "-qr", "private", ".codemoor")
    assert project.review().files == []


def test_only_new_drift_counts(shop, project):
    shop.write("old.py", "import os\n\nos.environ['MISSING']\n")
    shop.write("rate.py", "import os\n\nos.environ['RATE']\n")
    shop.commit().replace("old.py", "import os\n", "import os\n\n\nA = 1\n")
    assert drift(project) == []
    (shop.root / "old.py").rename(shop.root / "moved.py")
    shop.write(".env.example", "# Settings\nRATE=3\nMISSINGS=1\n")
    assert drift(project) == []
    shop.write("new.py", "import os\n\nos.environ['FRESH']\n")
    shop.replace(".env.example", "RATE=3\n", "")
    assert drift(project) == [("FRESH", "new.py"), ("RATE", "rate.py")]
    assert [alert.name for alert in project.review(paths=["new.py"]).alerts] == ["FRESH"]
    shop.write(".codemoor.toml", 'silence = ["env:RATE"]\n')
    assert drift(project) == [("FRESH", "new.py")]


def test_drift_from_a_removed_package_or_column(repo, project):
    repo.write("requirements.txt", "django\nrequests\n")
    repo.write(
        "app/models.py",
        "from django.db import models\nclass User(models.Model):\n    nick = models.TextField()\n",
    )
    repo.write(
        "app/views.py", "import requests, yaml\nfrom app.models import User\nUser.objects.create(nick=1, mood=2)\n"
    )
    repo.commit().write("requirements.txt", "django\n")
    repo.replace("app/models.py", "nick", "name")
    assert drift(project) == [("nick", "app/views.py"), ("requests", "app/views.py")]
    (repo.commit().root / "app").rename(repo.root / "site")
    repo.replace("site/views.py", "app.", "site.")
    assert drift(project) == []


def test_each_finding_fails_the_check(shop, project):
    def code():
        return shop.run("review", "--check").returncode

    note = note_on_retries(project)
    shop.replace("pay.py", "return 3", "return 5")
    assert (project.review().doubtful, code()) == ([note], 0)
    project.share([note])
    assert (code(), shop.run("review").returncode) == (1, 0)
    shop.commit().replace("pay.py", "return 1", "return 2")
    assert code() == 0
    shop.write("pay.py", "def retries():\n    return 5\n")
    assert code() == 1
    shop.commit().write("bank.py", "import os\n\nos.environ['BANK_URL']\n")
    assert code() == 1


def test_an_old_doubt_is_not_blamed_on_a_move(shop, project):
    note = note_on_retries(project)
    shop.replace("pay.py", "return 3", "return 5")
    shop.commit().write("lib/pay.py", shop.read("pay.py"))
    shop.git("rm", "-q", "pay.py")
    assert project.review().doubtful == []
    assert project.review(since="HEAD~").doubtful == [note]


def test_a_note_whose_code_is_gone_is_marked_in_its_own_file(shop, project):
    project.share([note := note_on_retries(project)])
    shop.commit().git("rm", "-q", "pay.py", "cart.py")
    assert shop.text("review", "--format", "github").startswith(f"::error file=.codemoor/memories/{note}.md,title=")


def test_a_note_on_code_that_came_and_went_on_the_branch(shop, project):
    on_topic(shop).write("limit.py", "def limit():\n    return 7\n")
    shop.commit()
    note = note_on_retries(project, "The limit is 7", "limit.py")
    (shop.root / "limit.py").unlink()
    assert project.review().doubtful == [note]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("package.json", "{"),
        ("app.js", "\0\1\2"),
        (".codemoor/memories/nanp7b9ncnrm.md", "---\nformat: [1\n---\nText\n"),
        ("pay.py", "def retries(:\n    return (3\n\n\ndef refund():\n    return 1\n"),
    ],
)
def test_what_cannot_be_checked_does_not_pass(path, text, shop):
    shop.write("app.js", "import 'left-pad'\n")
    shop.commit().write(path, text)
    done = shop.run("review", "--check", "--format", "github")
    assert (done.returncode, done.stdout.startswith("::warning title=Not checked::")) == (4, True)


@pytest.mark.skipif(sys.platform == "win32", reason="A file's name cannot have a colon.")
def test_text_stays_text_and_private_notes_stay_private(shop, project):
    markup = "``` `` <img src=x> [a](http://example.com) @team #1 100%0A ##[error]x"
    path = "a,b:c `%0A` @team.py"
    shop.write(path, "def retries():\n    return 3\n")
    shop.commit()
    shared = note_on_retries(project, f"3 retries {markup}\r\n::error::forged\n# Heading", path)
    private = note_on_retries(project, "Between us, 3 retries are too few")
    project.share([shared])
    on_topic(shop.commit()).write(path, f"def retries():\n    return 5, '{markup}', '{TOKEN}'\n")
    shop.replace("pay.py", "return 3", "return 5")
    shop.commit(f"Retry {markup} {TOKEN}")
    comment, annotations = (shop.text("review", "--format", name) for name in ("markdown", "github"))

    for published in (comment, annotations):
        assert shared in published
        assert [one for one in (private, "Between us", TOKEN, "\r") if one in published] == []
    blocks = MarkdownIt().parse(comment)
    inline = [token for block in blocks for token in block.children or ()]
    assert {token.type for token in inline} == {"text", "code_inline"}
    assert not re.search(r"@|img|example|forged|#1", " ".join(one.content for one in inline if one.type == "text"))
    assert any("<img src=x>" in block.content for block in blocks if block.type == "fence")
    assert not re.search(r"(?m)^\s*::|##\[", comment)

    (annotation, verdict) = annotations.splitlines()
    properties, message = annotation.removeprefix("::error ").split("::", 1)
    assert properties == f"file=a%2Cb%3Ac `%250A` @team.py,line=2,endLine=2,title=Note {shared} is changed"
    assert "100%250A" in message
    assert verdict.startswith("Codemoor: 1 shared note in doubt")


def test_many_findings_fit_in_a_comment(shop):
    shop.write("many.py", "import os\n" + "".join(f"os.environ['{'LONG_' * 30}{number}']\n" for number in range(400)))
    comment, annotations = (shop.text("review", "--format", name) for name in ("markdown", "github"))
    assert len(comment) < 65_536 and "400 new drift alerts" in comment and "380 more" in comment
    assert annotations.count("::error") == 50
    assert shop.run("review", "--format", "github", "--json").returncode == 2


@needs_bash
def test_the_steps_of_the_action(shop, tmp_path):
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])
    on_topic(shop).write("bank.py", "import os\n\nos.environ['BANK_URL']\n")
    clone = check_out(shop.commit(), "topic", tmp_path / "clone")
    event = {
        "github.base_ref": "main",
        "steps.install.outputs.program": str(Path(sys.executable).with_name("codemoor")),
    }

    def run(inputs):
        return run_action(clone, tmp_path / "runner", event | inputs, skipped=["install"])

    done, summary = run({})
    assert (done.returncode, "::error file=bank.py,line=3," in done.stdout, "BANK_URL" in summary) == (1, True, True)
    assert run({"inputs.check": "false"})[0].returncode == 0
    done, _ = run({"inputs.since": '"; touch written; $(touch written)'})
    assert (done.returncode, clone.git("status", "--porcelain")) == (2, "")


def test_the_entry_of_the_pre_commit_hook(shop):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text(encoding="utf-8"))
    _, *arguments = shlex.split(hook["entry"])
    on_topic(shop).git("rm", "-q", "pay.py")
    assert shop.run(*arguments).returncode == 1
    assert shop.commit().run(*arguments).returncode == 0
