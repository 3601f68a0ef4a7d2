"""Runs the shell steps of action.yml as GitHub's runner would, on a clone such as actions/checkout makes."""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml
from support import Folder

ROOT = Path(__file__).parents[1]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))


def check_out(origin, branch, folder):
    """One commit deep, with a detached HEAD and no other branch."""
    clone = Folder(folder).init(origin.root.as_uri())
    clone.git("fetch", "-q", "--depth=1", "origin", f"+{branch}:refs/remotes/pull/1/merge")
    clone.git("checkout", "-q", "--detach", "pull/1/merge")
    return clone


def evaluate(template, context):
    """Only names, `==`, `&&` and `||` are understood. A name that is not set is empty."""
    (expression,) = re.fullmatch(r"\$\{\{(.*)\}\}", template, re.DOTALL).groups()
    python = re.sub(r"[a-z][\w.-]+", lambda name: repr(context.get(name[0], "")), expression)
    return eval(f"({python.replace('||', 'or').replace('&&', 'and')})") or ""


def run_action(clone, temporary, context, skipped=()):
    """The last step that ran, and the job's summary. `context` has the values of the expressions' names."""
    defaults = {f"inputs.{name}": declared["default"] for name, declared in ACTION["inputs"].items()}
    context = {**defaults, "steps.python.outputs.python-path": sys.executable, **context}
    temporary.mkdir(exist_ok=True)
    output, summary = temporary / "output", temporary / "summary"
    summary.write_text("")
    runner = {"RUNNER_TEMP": temporary, "RUNNER_OS": "Linux", "GITHUB_ACTION_PATH": ROOT}
    runner |= {"GITHUB_OUTPUT": output, "GITHUB_STEP_SUMMARY": summary}
    for step in ACTION["runs"]["steps"]:
        if "run" not in step or step.get("id") in skipped:
            continue
        output.write_text("")
        variables = {name: evaluate(template, context) for name, template in step["env"].items()}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        environment = os.environ | runner | variables
        done = subprocess.run(command, cwd=clone.root, env=environment, capture_output=True, encoding="utf-8")
        if done.returncode:
            break
        for name, _, value in (line.partition("=") for line in output.read_text().splitlines()):
            context[f"steps.{step['id']}.outputs.{name}"] = value
    return done, summary.read_text(encoding="utf-8")
