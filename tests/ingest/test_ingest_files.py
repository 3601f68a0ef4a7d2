import pytest
from support import Folder

from codemoor.core.errors import InputError
from codemoor.setup.clients import RULE_TEXT, RuleEntry

GUIDE = """\
# CLAUDE.md

This file provides guidance to Claude Code (claude.ai/code) when working with code in this repository.

[![CI](https://example.com/ci.svg)](https://example.com/ci)

- [Testing](#testing)
- [Style](#style)

@docs/more.md
<!-- a reminder to the maintainers
of this file -->

## Testing

- Mock the clock,
  never the ledger.
  - Even in smoke tests.

Run one file with:

```sh
# not a heading
pytest tests/test_x.py
```

## Style

Never do these:

- Import inside a loop.
- Catch a bare exception.

## Release

1. Tag the commit.
2. Push the tag.

| Queue | Owner |
|---|---|
| refunds | the payments team |

## Empty
"""
PASSAGES = [
    (16, "testing", "Testing: Mock the clock,", "Mock the clock,\nnever the ledger.\n- Even in smoke tests."),
    (20, "testing", "Testing: Run one file with:", GUIDE[GUIDE.index("Run one") : GUIDE.index("\n\n## Style")]),
    (29, "code", "Style: Never do these:", GUIDE[GUIDE.index("Never do") : GUIDE.index("\n\n## Release")]),
    (36, "workflow", "Release: 1. Tag the commit.", GUIDE[GUIDE.index("1. Tag") : GUIDE.index("\n\n## Empty")]),
]
NYGARD = """\
# 2. Keep money in cents

Date: 2024-01-02

## Status

{}

## Context

Floats lost a cent.

## Decision

We will store integers.

## Consequences

Reports must divide.
"""
MADR = """\
---
status: {}
---
# Use a queue

## Context and Problem Statement

Bursts overload the bank.

## Considered Options

* A queue of our own

## Decision Outcome

Chosen option: "A queue", because it absorbs bursts.

### Consequences

* Bad, because it is one more service
"""


def proposed(project, source="."):
    return [(one.origin.removeprefix("file:"), one.content) for one in project.ingest(source).proposals]


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_guide_becomes_passages_that_stand_alone(repo, project, encoding, line_end):
    text = RuleEntry().added(GUIDE, repo.root) + f"\n{RULE_TEXT}\n"
    file = repo.write("CLAUDE.md", data := text.replace("\n", line_end).encode(encoding))
    result = project.ingest("CLAUDE.md")
    assert [
        (int(one.origin.rpartition(":")[2]), one.memory_type, one.title, one.content) for one in result.proposals
    ] == PASSAGES
    assert [(one.line, one.reason) for one in result.left_out][:5] == [
        (3, "about the file itself"),
        *((line, "only a link") for line in (5, 7, 8, 10)),
    ]
    assert file.read_bytes() == data


def test_a_long_guide_gives_whole_sections(repo, project):
    style = "\n".join(f"- Rule {number} holds for every module." for number in range(20))
    order = "Deploy in this order:\n\n1. Migrate.\n\nWait for the replica.\n\n2. Restart."
    steps = "\n\n".join(f"### Step {number}\n\n" + "Check the logs. " * 80 + "Go on." for number in (1, 2))
    tools = "### Packages\n\npnpm\n\n### Start\n\n```js\n" + "start()\n" * 30 + "```"
    sections = {"Style": style, "Deploying": order, "Rollback": steps, "Tools": tools}
    repo.write("AGENTS.md", "# Guide\n\n" + "\n\n".join(f"## {name}\n\n{text}" for name, text in sections.items()))
    result = project.ingest(".")
    assert ([one.content for one in result.proposals], result.left_out) == (list(sections.values()), [])


def test_a_very_long_section_is_cut_between_its_rules(repo, project):
    rules = [f"- Service {number} must:\n  - {'log and retry, ' * 20}then stop." for number in range(12)]
    repo.write("AGENTS.md", "## Services\n" + "\n".join(rules))
    assert [content for _, content in proposed(project)] == ["\n".join(rules[:6]), "\n".join(rules[6:])]


def test_the_rules_of_other_projects_are_named_and_left_out(repo, project):
    foreign = {
        ".agents/skills/tips/AGENTS.md": "an installed skill or plugin",
        "e2e/shop/CLAUDE.md": "a test fixture",
        "examples/blog/.cursor/rules/a.mdc": "a sample project",
        "integration-tests/sample-project/docs/adr/1.md": "a sample project",
        "lib/third-party/zlib/AGENTS.md": "vendored code",
        "src/__fixtures__/AGENTS.md": "a test fixture",
        "tools/tips/rules/AGENTS.md": "an installed skill or plugin",
    }
    own = [".cursor/rules/templates/mail/a.mdc", "examples/AGENTS.md", "skills/AGENTS.md", "tests/unit/AGENTS.md"]
    for path in (*foreign, *own, "e2e/shop/package.json", "tools/tips/SKILL.md"):
        repo.write(path, f"A rule from {path} here.")
    result = project.ingest(".")
    assert [one.origin for one in result.proposals] == [f"file:{path}:1" for path in own]
    assert {one.path: one.reason for one in result.left_out} == foreign
    assert len(proposed(project, ".agents/skills/tips/AGENTS.md")) == 1


def test_the_project_gives_its_known_kinds_alone(repo, project, tmp_path):
    known = [
        *(".cursor/rules/api.mdc", ".cursorrules", ".github/copilot-instructions.md"),
        *(".github/instructions/py.instructions.md", ".windsurf/rules/a.md", ".windsurfrules"),
        *("AGENTS.md", "CLAUDE.local.md", "web/CLAUDE.md"),
    ]
    for path in (*known, "README.md", "docs/agents.md", "node_modules/x/CLAUDE.md", "tests/fixtures/CLAUDE.md"):
        repo.write(path, f"A rule from {path} here.")
    repo.write(".gitignore", "CLAUDE.local.md\n.cursor\nnode_modules\n")
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    (repo.root / "GEMINI.md").symlink_to(Folder(tmp_path / "elsewhere").write("private.md", "Not for this project."))
    assert proposed(project) == [(f"{path}:1", f"A rule from {path} here.") for path in known]


def test_rules_are_bound_to_what_they_name_or_govern(repo, project):
    repo.write("src/api/orders.ts", "export function placeOrder() { return 1 }")
    repo.write("web/app.ts", "export const app = 1")
    repo.write(
        ".cursor/rules/api.mdc", "---\ndescription: API\nglobs: *.tsx,src/api/**/*.{ts,js}\n---\n- Check every body."
    )
    repo.write(".cursorrules", "Call `placeOrder()` once.\nRoutes live in api/orders.ts.\nWrite short functions.\n")
    repo.write("web/AGENTS.md", "Render on the server.")
    assert [(one.title, [anchor.ref for anchor in one.anchors]) for one in project.ingest(".").proposals] == [
        ("API: Check every body.", []),
        ("Call `placeOrder()` once.", ["src/api/orders.ts::placeOrder"]),
        ("Routes live in api/orders.ts.", ["src/api/orders.ts"]),
        ("Write short functions.", []),
        ("Render on the server.", ["web"]),
    ]


def test_globs_are_kept_as_they_are(repo, project):
    headers = {
        ".claude/rules/a.md": ('paths:\n  - "app/[id]/**"\n  - *.sql', ["app/[id]/**", "*.sql"]),
        ".cursor/rules/b.mdc": ("globs: *.tsx, src/api/**/*.{ts,js}", ["*.tsx", "src/api/**/*.{ts,js}"]),
        ".cursor/rules/c.mdc": ('globs: ["**/*.test.ts", "!e2e/**"]', ["**/*.test.ts", "!e2e/**"]),
        ".cursor/rules/d.mdc": ("globs:\nalwaysApply: true", []),
        ".github/instructions/e.instructions.md": ("applyTo: '**/*.py,docs/*'", ["**/*.py", "docs/*"]),
        "web/.cursor/rules/f.mdc": ("globs: [*.css, lib/**]", ["web/**/*.css", "web/lib/**"]),
    }
    for path, (header, globs) in headers.items():
        repo.write(path, f"---\n{header}\n---\nKeep {len(globs)} things in mind.\n".replace("\n", "\r\n").encode())
    project.ingest(".")
    accepted = project.proposals("accept", all_=True).accepted
    assert [[one["path"] for one in note.triggers] for note in accepted] == [globs for _, globs in headers.values()]


def test_one_proposal_for_each_decision_that_stands(repo, project):
    for number, status in enumerate(["Accepted\n\nSupersedes 1", "Superseded by [3](3.md)", "**Deprecated**"]):
        repo.write(f"docs/adr/{number}.md", NYGARD.format(status) + "\n## Decision\n\nAnd more." * number)
    for name, status in {"a": "accepted", "b": "rejected", "c": '"superseded by ADR-9"', "adr-template": "x"}.items():
        repo.write(f"docs/decisions/{name}.md", MADR.format(status).replace("absorbs", f"absorbs {name}"))
    repo.write("docs/adr/4.md", "# Old\n\n* Status: rejected\n\n## Decision\n\nWe will use floats.\n")
    repo.write("docs/adr/README.md", "These are our decision records.")
    assert [(one.memory_type, one.title, one.content) for one in project.ingest(".").proposals] == [
        ("decision", "Keep money in cents", "We will store integers.\n\nContext: Floats lost a cent."),
        (
            "decision",
            "Use a queue",
            'Chosen option: "A queue", because it absorbs a bursts.\n\nContext: Bursts overload the bank.',
        ),
    ]


@pytest.mark.parametrize(
    ("opening", "title"),
    [
        ("# Background jobs", "Background jobs"),
        ("# 7. Why we keep cents", "Why we keep cents"),
        ("", "We will store integers."),
    ],
)
def test_a_title_is_no_section_of_its_record_and_no_section_its_title(repo, project, opening, title):
    sections = "## Status\n\nAccepted\n\n## Context\n\nFloats lost a cent.\n\n## Decision\n\nWe will store integers."
    repo.write("docs/adr/7.md", f"{opening}\n\nDate: 2025-03-01\n\n{sections}")
    assert [(one.title, one.content) for one in project.ingest(".").proposals] == [
        (title, "We will store integers.\n\nContext: Floats lost a cent.")
    ]


def test_a_memory_folder_outside_the_project(project, tmp_path):
    folder = Folder(tmp_path / "memory")
    folder.write("MEMORY.md", "- [No mocks](no_mocks.md) — why tests use the real database\n- Deploys stop on Friday.")
    body = "Use the real database.\n\n**Why:** a mock hid a bad migration.\n\n**How to apply:** start it first."
    folder.write(
        "no_mocks.md", f"---\nname: No mocks\ndescription: Tests: real\nmetadata:\n  type: feedback\n---\n{body}"
    )
    folder.write("broken.md", b"\0\1")
    result = project.ingest(str(folder.root))
    assert [(one.origin, one.memory_type, one.title, one.content) for one in result.proposals] == [
        (f"file:{folder.root}/MEMORY.md:2", "workflow", "Deploys stop on Friday.", "Deploys stop on Friday."),
        (f"file:{folder.root}/no_mocks.md:7", "learning", "No mocks: Use the real database.", body),
    ]
    assert result.warnings == [f"Skipped {folder.root}/broken.md: it is not text."]


@pytest.mark.parametrize(
    ("source", "message"),
    [("nothing.md", "does not exist"), (".env", "not a file of notes"), ("~", "home or root"), ((), "nothing to")],
)
def test_bad_sources(repo, project, source, message):
    repo.write(".env", "The key is here.")
    with pytest.raises(InputError, match=message):
        project.ingest(source)


def test_deep_and_long_input(repo, project):
    repo.write("CLAUDE.md", "\n\n".join(("> " * 3000, "- " * 3000, "[a](" * 15_000, "a/" * 30_000, "Keep this rule.")))
    assert proposed(project)[-1] == ("CLAUDE.md:9", "Keep this rule.")


CODE = """\
import requests
class Ledger:
    '''Takes its rows
    from retries that failed.'''
    def post(self):
        return requests.get(settings["retry_limit"])
class Order(Model):
    pass
"""
DEAD = {
    "Use `old_helper()` for retries.": "old_helper()",
    "Always call old_helper() before you post.": "old_helper()",
    "Parsing is in `src/gone.py`.": "src/gone.py",
    "`old_helper()` is used to make sure that rows are deleted, and never creates one.": "old_helper()",
    "Parsing is in src/gone.py.": "src/gone.py",
    "See [the parser](src/parsing/gone.py).": "src/parsing/gone.py",
    "`Ledger.rollback` undoes a post.": "Ledger.rollback",
    "Start at `src/ledger.py::reconcile`.": "src/ledger.py::reconcile",
    "`ledger.reconcile()` runs nightly.": "ledger.reconcile()",
}
NOT_DEAD = [
    "`Ledger.post()` is in `src/ledger.py:3`, or `ledger.py`, and reads `retry_limit`.",
    "Run `make check_all` or `npm run build:prod`.",
    "Set `max_connections`, `DATABASE_URL` and `tool.ruff.line_length`.",
    "Call `os.path.expanduser()`, `json.dumps()` and `isinstance()`.",
    "With requests, call `raise_for_status()`.",
    "Use Django's `reverse_lazy()`.",
    "Use `useMemo()` and `select_related()`.",
    "Never call `read_pickle()`.",
    "`Order.full_clean()` checks it.",
    "Put it in `src/<name>.py`, `src/my_feature.py`, `src/*.py` or `path/to/file.py`.",
    "Create `src/refunds.py` for it.",
    "- [ ] Finish `keyword_search()`",
    "Their entry is `src/main/java/App.java`.",
    "Join them with ` ` or `,`.",
    "Name helpers like `fetch_user()`.",
    "The bundle is `dist/app.js`, and stubs are in `src/stubs/api.py`.",
    "Copy it to `src/local.yaml`, `~/.config/app.py` or `/etc/app/conf.py`.",
    "We use Node.js, `acme/tools.js`, `origin/main` and https://example.com/src/gone.py.",
    "`src/gone.py` was removed.",
    "```\nold_helper()\n```",
]


def dead(repo, project, lines):
    repo.write("CLAUDE.md", "\n\n".join(lines))
    return {one.text: one.name for one in project.ingest(".").dead_references}


def test_dead_references_with_one_commit(repo, project):
    repo.write("src/ledger.py", CODE)
    repo.write(".gitignore", "stubs/\n")
    repo.write("CHANGELOG.md", "Dropped old_helper and src/gone.py.")
    repo.commit()
    assert dead(repo, project, [*DEAD, *NOT_DEAD]) == DEAD


def test_history_tells_our_code_from_a_library(repo, project):
    repo.write(
        "lib/old.py", "MAX_ROWS = 5\nclass RetryPolicy:\n    def backoff(self):\n        return sleep_until(1)\n"
    )
    repo.write("tools/run.py", "def kept_name(): pass\n")
    repo.write("deploy.yaml", "replicas: 1")
    repo.commit().git("rm", "-q", "lib/old.py")
    repo.git("mv", "tools/run.py", "tools/start.py")
    (repo.commit().root / "deploy.yaml").unlink()
    names = ["RetryPolicy", "backoff()", "MAX_ROWS", "lib/", "old.py", "tools/run.py", "deploy.yaml"]
    lines = {f"Mind `{name}` here.": name for name in names}
    assert dead(repo, project, [*lines, "Mind `sleep_until` and `kept_name()`."]) == lines
