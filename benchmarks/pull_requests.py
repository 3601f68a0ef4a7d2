"""Checks the GitHub Action with actionlint and by running its steps, and the hook with pre-commit.

Usage: python benchmarks/pull_requests.py

Needs actionlint, shellcheck and pre-commit on PATH, and a package index. pre-commit installs the committed code.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))

from action_runner import ACTION, check_out, run_action  # noqa: E402
from support import Folder  # noqa: E402


def run(*command: str, folder: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def expect(name: str, done: subprocess.CompletedProcess[str], code: int, *phrases: str) -> None:
    if done.returncode != code or not all(phrase in done.stdout for phrase in phrases):
        sys.exit(f"FAILED: {name}, with exit code {done.returncode}\n{done.stdout}{done.stderr or ''}")
    print(f"ok: {name}", flush=True)


def shop(folder: Path) -> Folder:
    """A project with a shared note."""
    repo = Folder(folder).init()
    repo.write(".env.example", "RATE=3\n")
    repo.write("pay.py", "def retries():\n    return 3\n\n\ndef refund():\n    return 1\n")
    repo.write("cart.py", "from pay import refund\n\n\ndef cancel():\n    return refund()\n")
    repo.commit()
    repo.text("share", repo.json("memorize", "A payment gets 3 retries", "--evidence", "pay.py:2")["memory"]["id"])
    return repo.commit()


def break_everything(repo: Folder) -> None:
    repo.write("pay.py", "import os\n\n\ndef retries():\n    return 5\n\n\nURL = os.environ['BANK_URL']\n")


def check_lint(folder: Path) -> None:
    """actionlint reads an action only through a workflow that uses it, and then leaves its scripts out."""
    repo = Folder(folder).init()
    shutil.copy(ROOT / "action.yml", folder)
    page = (ROOT / "docs" / "pull-requests.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```yaml\n(name: .*?)```", page, re.DOTALL)
    repo.write(".github/workflows/review.yml", example.replace("OWNER/codemoor@COMMIT", "./"))
    steps = (ROOT / "action.yml").read_text(encoding="utf-8").partition("  steps:\n")[2]
    inputs = "".join(f"      {name}: {{type: string}}\n" for name in ACTION["inputs"])
    job = f"on:\n  workflow_call:\n    inputs:\n{inputs}jobs:\n  inlined:\n    runs-on: ubuntu-latest\n    steps:\n"
    repo.write(".github/workflows/inlined.yml", job + steps)
    expect("actionlint passes the manual's workflow and the action's steps", run("actionlint", folder=folder), 0)
    repo.replace(".github/workflows/review.yml", "outputs.comment", "outputs.other")
    expect("actionlint notices an output that the action lacks", run("actionlint", folder=folder), 1, '"other"')


def check_action(folder: Path) -> None:
    origin = shop(folder / "origin")
    origin.git("switch", "-qc", "topic")
    break_everything(origin)
    clone = check_out(origin.commit(), "topic", folder / "clone")
    done, summary = run_action(clone, folder / "runner", {"github.base_ref": "main"})
    marks = ("::error file=pay.py,line=5,", "::error file=cart.py,", "::error file=pay.py,line=8,")
    expect("the action installs itself, deepens the clone and marks three findings", done, 1, *marks)
    print(summary)


def check_hook(folder: Path) -> None:
    repo = shop(folder)
    commit = Folder(ROOT).git("rev-parse", "HEAD")
    settings = f"repos:\n- repo: {ROOT.as_uri()}\n  rev: {commit}\n  hooks:\n  - id: codemoor-review\n"
    repo.write(".pre-commit-config.yaml", settings)
    expect(
        "the hook's definition is valid",
        run("pre-commit", "validate-manifest", ".pre-commit-hooks.yaml", folder=ROOT),
        0,
    )
    expect("pre-commit installs the hook", run("pre-commit", "install", "--install-hooks", folder=folder), 0)
    repo.git("add", "-A")
    expect("a harmless commit passes", run("git", "commit", "-m", "Add the hook", folder=folder), 0, "Passed")
    break_everything(repo)
    expect("a harmful one is refused", run("git", "commit", "-am", "Break", folder=folder), 1, "refund", "BANK_URL")
    repo.git("checkout", "pay.py")
    repo.git("rm", "-q", "pay.py")
    expect("so is one that only deletes", run("git", "commit", "-m", "Delete", folder=folder), 1, "refund")


def main() -> None:
    if missing := [name for name in ("actionlint", "shellcheck", "pre-commit") if not shutil.which(name)]:
        sys.exit(f"Put {', '.join(missing)} on PATH first.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "gitconfig").write_text("[user]\nname = Test Author\nemail = author@example.com\n")
        os.environ["GIT_CONFIG_GLOBAL"] = str(folder / "gitconfig")
        os.environ["CODEMOOR_HOME"] = str(folder / "home")
        os.environ["PRE_COMMIT_HOME"] = str(folder / "pre-commit")
        os.environ["HF_HUB_OFFLINE"] = "1"
        for check in (check_lint, check_action, check_hook):
            (folder / check.__name__).mkdir()
            check(folder / check.__name__)


if __name__ == "__main__":
    main()
