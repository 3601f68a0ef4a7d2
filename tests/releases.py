"""What a release leaves on disk, kept for every later one to open.

Usage: python tests/releases.py NAME FOLDER writes tests/fixtures/releases/NAME. It works in FOLDER, whose path the
files will hold: choose one that says nothing about your machine.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import postgres
from support import FIXTURES, Folder, configure, home

import codemoor
from codemoor.api.render.reply import as_json
from codemoor.hooks.capture import capture_message

RELEASES = FIXTURES / "releases"
REMOTE = "git@example.com:acme/payments.git"
SETTINGS = 'capture = true\ncapture_days = 36500\nembedding_model = "none"\n'
LEGACY = "src/payments/legacy.rs"
BILLING = """
    class Invoice:
        def total(self, lines):
            return sum(line.amount * line.count for line in lines)


    def round_cents(amount):
        whole, rest = divmod(amount, 100)
        return whole + (rest >= 50)
"""
RULES = "# Rules\n\n- `dedupe_key` must never read the clock.\n- Keep pull requests small.\n- Squash before merging.\n"


def answers(project, questions):
    """Each question is a method, its arguments and its keywords."""
    return [json.loads(as_json(getattr(project, method)(*given, **named))) for method, given, named in questions]


def _write_notes(repo, project):
    def save(content, **options):
        return project.memorize(content, **options).memory.id

    def link(target, kind):
        return [{"target_id": target, "relationship_type": kind}]

    first = save("legacy_settle is called by the nightly cron; keep it", source="user_confirmed", importance=0.9)
    old = save("Refunds take ten days", tags=["refunds"], anchors=["."])
    goal = save("Retire the old charge path", memory_type="goal", anchors=["legacy_charge"])
    notes = [
        first,
        old,
        goal,
        save("Refunds take five days", supersedes=old, related_to=link(first, "depends_on"), anchors=["."]),
        save("Invoices are immutable", memory_type="decision", rationale="Audits", anchors=["billing.py::Invoice"]),
        save("Totals ignore tax", memory_type="bug_fix", cause="No rate", fix="Add it", anchors=["billing.py:3"]),
        save("Halves round up", anchors=["round_cents"], related_to=link(goal, "achieves")),
        save("Versions are pinned by hand", related_files=["Cargo.toml"]),
        save("Deliveries may repeat", anchors=["src/payments/webhooks"]),
        save("This waits for its code", anchors=["not_written_yet"]),
        save(
            "Größe: 大きい\n\n---\n    indented: yes",
            entities=["Ledger", "Bank"],
            relations=[{"from_entity": "Ledger", "relation_type": "reports_to", "to_entity": "Bank"}],
        ),
        save("Write short commit subjects", memory_type="user_preference", global_=True),
    ]
    project.edit(notes[7], content="Versions are pinned by hand, once a month")
    repo.replace("billing.py", "line.amount * line.count", "line.count * line.amount")
    project.verify(notes[5], confirm=True)
    capture_message(repo.root, "user", "Why does the export run twice?", "one")
    return [*(("show", [note], {}) for note in notes), ("remember", [], {"sources": "messages"})]


def _write_the_rest(repo, project, shared):
    accepted, rejected, _ = project.ingest("CLAUDE.md").proposals
    project.proposals("accept", accepted.id)
    project.proposals("reject", rejected.id)
    handbook = Folder(repo.root.with_name("handbook"))
    handbook.write("refunds.md", "# Refunds\n\nA refund needs two approvals.\n")
    project.box("add", str(handbook.root))
    project.share(shared)
    with postgres.Cluster() as cluster:
        os.environ["PGHOST"] = str(cluster.folder)
        database = cluster.create_database()
        project.team("init", database=database.dsn())
        project.team("add-member", "member", database=database.dsn())
        project.team("join", database=f"dbname={database.name} user=member", confirm=True)
    asked = [("show", [accepted.id], {}), ("proposals", [], {}), ("ingest", ["CLAUDE.md"], {}), ("team", [], {})]
    return [*asked, ("box", [], {})], handbook


def _refactor(repo):
    """Leaves a note moved, one changed and one stale."""
    kept, _, rounding = repo.read("billing.py").partition("def round_cents")
    repo.write("billing.py", kept)
    repo.write("money.py", f"def to_euros{rounding}")
    repo.replace(LEGACY, "clear()", "truncate(1)")
    source = repo.read(LEGACY)
    repo.write(LEGACY, source[source.index("pub fn legacy_refund") :])
    repo.commit("Refactor")


def _record(target, folder):
    user = Folder(folder / "user")
    user.write(".gitconfig", "[user]\nname = maintainer\nemail = maintainer@example.com\n")
    os.environ |= {"HOME": str(user.root), "CODEMOOR_HOME": str(folder / "codemoor")}
    configure(SETTINGS)
    repo = Folder(folder / "payments").init(REMOTE).copy_fixture("payments")
    repo.write("billing.py", BILLING)
    repo.write("CLAUDE.md", RULES)
    repo.commit("Start")
    with codemoor.open(repo.root) as project:
        questions = _write_notes(repo, project)
        if hasattr(project, "team"):
            more, handbook = _write_the_rest(repo, project, shared=questions[0][1])
            questions += more
            shutil.rmtree(handbook.root)
        _refactor(repo)
        shutil.copytree(home(), target / "store", ignore=shutil.ignore_patterns("cache", "locks", "config.toml"))
        project.export(target / "export.jsonl")
    shutil.rmtree(home() / "cache")
    with codemoor.open(repo.root) as project:
        pairs = [json.dumps(pair) for pair in zip(questions, answers(project, questions), strict=True)]
    (target / "answers.jsonl").write_bytes("".join(f"{pair}\n" for pair in pairs).encode())
    (target / "repository.git-export").write_bytes(
        subprocess.check_output(["git", "fast-export", "main"], cwd=repo.root)
    )


if __name__ == "__main__":
    _record(RELEASES / sys.argv[1], Path(sys.argv[2]).resolve())
