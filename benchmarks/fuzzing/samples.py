"""A valid sample of each format. None names a host."""

CODE = {
    "pay/billing.py": """import os
import requests
import yaml

class Ledger:
    def post(self, amount):
        return charge(amount) + int(os.environ["PAY_RATE"])

def charge(amount):
    return amount * 3 + len(os.environ["PAY_SECRET"])
""",
    "web/app.ts": """import { PrismaClient } from "@prisma/client";
import pad from "left-pad";
import { total } from "@/sums";
const prisma = new PrismaClient();
export const find = () => prisma.user.create({ data: { email: pad(total()), nickname: process.env.WEB_KEY } });
""",
    "web/sums.ts": "export function total() { return 1; }\n",
    "cmd/main.go": 'package main\n\nimport "shop/cmd/tax"\n\nfunc main() { tax.Rate() }\n',
    "src/main.rs": "use shop::tax;\nfn main() { tax::rate(); }\n",
}
MANIFESTS = {
    "pyproject.toml": """[project]
name = "pay"
dependencies = ["requests[socks]>=2; python_version > '3'"]
[project.optional-dependencies]
fast = ["orjson"]
[dependency-groups]
dev = ["pytest", {include-group = "lint"}]
[tool.poetry.dependencies]
click = "^8"
[tool.uv.workspace]
members = ["libs/*"]
""",
    "requirements.txt": "# pinned\n-r requirements-dev.txt\n-e ./libs/a\nrich==13.0 \\\n  --hash=sha256:ab\n",
    "setup.cfg": "[metadata]\nname = pay\n[options]\ninstall_requires =\n    attrs>=20\n",
    "setup.py": 'from setuptools import setup\nBASE = ["six"]\nsetup(install_requires = BASE + ["idna"])\n',
    "Pipfile": '[packages]\nflask = "*"\n[dev-packages]\nblack = {version = "*"}\n',
    "environment.yml": "name: pay\ndependencies:\n  - numpy=2\n  - pip:\n    - tqdm\n",
    "package.json": '{"name": "web", "workspaces": ["web/*"], "main": "app.ts", "imports": {"#a": "./web/sums.ts"},\n'
    '"exports": {".": "./web/app.ts"}, "dependencies": {"@prisma/client": "5"}, "scripts": {"go": "A=1 node ."}}\n',
    "tsconfig.json": '{"extends": "./base.json", "compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["web/*"]}}}\n',
    "Cargo.toml": '[package]\nname = "shop"\n[lib]\npath = "src/lib.rs"\n[dependencies]\nserde = "1"\n',
    "go.mod": "module shop\n\ngo 1.22\n",
}
DECLARATIONS = {
    ".env.example": '# Rates\nPAY_RATE=3\nexport NAME="two\nlines"\n# OPTIONAL=1\n',
    "schema.prisma": """generator client {
  provider = "prisma-client-js"
}
model User {
  id    Int    @id @default(autoincrement()) // The key.
  email String @map("e_mail")
  @@unique([id, email], name: "both")
}
""",
}
PROJECT_SETTINGS = {
    ".codemoor.toml": 'exclude = ["vendor/**", "*.{min,map}.js"]\nsilence = ["env:PAY_*", "env:WEB_KEY:web/**"]\n',
    ".gitignore": "build/\n*.py[co]\n!keep.pyc\n/docs/**/draft?.md\n",
}
RULES = {
    "CLAUDE.md": "# Rules\n\n- Never call `charge` twice, because `pay/billing.py:9` is not idempotent.\n"
    "  - See [the ledger](pay/billing.py#L5) and `old_settle()`.\n\n```sh\nmake test\n```\n\n| a | b |\n|---|---|\n",
    ".cursor/rules/pay.mdc": "---\ndescription: Money\nglobs: pay/*.py\nalwaysApply: false\n---\n"
    "Always keep amounts in cents when you call `Ledger.post`.\n",
    "docs/adr/0001-cents.md": "---\nstatus: accepted\ndate: 2026-01-31\n---\n# 1. Use cents\n\n## Context\n\n"
    "Floats round.\n\n## Decision\n\nWe keep amounts in cents in `charge`.\n",
}
DOCUMENTS = {
    "guide.md": "---\ntitle: Keys\n---\n# Keys\n\nRotate the [keys](a.md) daily.\n\n```sh\nrotate\n```\nMore\n====\n",
    "guide.html": '<html><meta charset="utf-8"><h1>Keys</h1><ol start="2"><li>Rotate &amp; log &#233;</li></ol>\n'
    '<table><tr><td colspan="2">a</td></tr></table><pre>rotate</pre><a href="a.html">keys</a></html>\n',
    "guide.txt": "Keys\n\nRotate the keys daily.\n",
}
SETTINGS = 'author = "Ann"\nexclude = ["*.min.js"]\nhook_budget = 900\ncapture = true\ncapture_days = 30\n'
PATH_SETTINGS = 'memories_dir = "~/notes"\nknowledge_folders = ["~/docs"]\nrecall_mode = "fast"\n'
CLIENT_FILES = {
    ".claude/settings.json": '{"permissions": {"allow": ["Read"]},\n'
    ' "hooks": {"Stop": [{"matcher": "", "hooks": [{"type": "command", "command": "true"}]}]}}\n',
    ".claude/CLAUDE.md": "# Mine\n\nUse tabs.\n",
    ".cursor/hooks.json": '{"version": 1, "hooks": {"stop": [{"command": "true"}]}}\n',
    ".codex/config.toml": '# Mine\nmodel = "o"\n\n[mcp_servers.other]\ncommand = "other"\nargs = ["a"]\n',
    ".config/zed/settings.json": '// Mine\n{\n  "context_servers": {"other": {"command": "a"},}, /* why */\n}\n',
    ".config/opencode/opencode.json": '{"mcp": {"other": {"type": "local", "command": ["a"]}}}\n',
}
NOTE = """---
format: 1
id: handwritten
title: Charge in cents
memory_type: decision
importance: 0.5
tags: [money, cents]
created_at: 2026-01-31T09:30:00Z
updated_at: 2026-01-31T09:30:00Z
revision: 2
related_files: [pay/billing.py]
# A comment.
mine: {kept: [1, 2]}
links:
- target_id: another
  relationship_type: related_to
relations:
- {from_entity: a, relation_type: uses, to_entity: b}
history:
- revision: 1
  updated_at: 2026-01-30
  title: Old
  content: Older
anchors:
- ref: pay/billing.py::Ledger
- ref: pay/old.py::charge
  stamps:
  - algorithm: 1
    kind: function
    path: pay/old.py
    name: charge
    signature: def charge(amount)
    hash: "0e783cd83c4739ea"
    sketch: BM9cCYj3EO9MEn-XGUceH2Hn
    lookalikes: BM9cCYj3
    commit: "98698fef96c7b04ccd507215a6c286c87a2ffea9"
    blob: f40070e25d755df4b646a288707dfd923792d59a
    branch: main
    errors: 0
    at: 2026-01-31T09:30:00Z
---
Amounts are in cents.
"""
ANCHORS = ["pay/billing.py::Ledger::post", "pay/billing.py:charge", "Ledger.post", "pay/billing.py:7", "./pay/"]
CALLS = [
    ("semantic_search", {"query": ["charge amount"], "max_results": 3, "language": "python", "paths": ["pay/*.py"]}),
    ("semantic_search", {"query": "change", "mode": "commits", "detail_level": "full", "threshold": 0.1, "offset": 0}),
    ("structural_search", {"pattern": "charge($A)", "constraints": ["$A=am.*"], "rewrite": "bill($A)", "context": 1}),
    ("structural_search", {"pattern": "call", "language": "python", "inside": "class $C: $$$", "has": "amount"}),
    ("structural_search", {"symbol": "Ledger.p*", "paths": "*.{py,ts}", "max_results": 2, "offset": 0}),
    ("structural_search", {"references": "char*"}),
    ("view_signatures", {"files": ["pay/**/*.py", "web"], "offset": 0}),
    ("graphrag", {"operation": "find-path", "source_id": "Ledger.post", "target_id": "charge", "max_depth": 2}),
    ("graphrag", {"operation": "impact", "node_id": "pay/billing.py::charge", "offset": 0}),
    ("graphrag", {"operation": "search", "query": "ledger"}),
    ("graphrag", {"operation": "overview", "node_id": "pay"}),
    ("drift", {"axes": ["env"], "paths": ["pay"], "offset": 0}),
    ("review", {"since": "HEAD", "paths": ["pay"]}),
    ("memorize", {"content": "`charge` rounds", "title": "Rounding", "importance": 0.4, "tags": ["a"], "session": "s"}),
    ("memorize", {"content": "Use cents", "related_files": ["pay/billing.py"], "rationale": "Exact", "global": False}),
    ("memorize", {"content": "A", "related_to": [{"target_id": "bystander", "relationship_type": "extends"}]}),
    ("memorize", {"content": "B", "relations": ["a:uses:b"], "entities": ["a"], "memory_type": "goal", "fix": "C"}),
    ("remember", {"query": ["refund rules"], "limit": 2, "recency_bias": 0.5, "related_files": ["pay/*"], "tags": "a"}),
    ("remember", {"created_after": "31 Jan 2026", "created_before": "2999-01-31", "author": "Test", "session": "s"}),
    ("forget", {"query": "refund rules", "memory_types": ["insight"], "offset": 0}),
    ("forget", {"memory_id": "bystander"}),
    ("verify", {"memory_ids": ["bystander"], "confirm": True}),
    ("knowledge", {"command": "search", "query": "rotate keys", "source": "guide.md", "max_results": 2}),
    ("knowledge", {"command": "match", "pattern": "(?i)ro(t|x)+ate", "source": "guide.md"}),
    ("knowledge", {"command": "read", "source": "guide.md", "offset": 0}),
    ("knowledge", {"command": "store", "key": "plan", "content": "Rotate the keys."}),
    ("save_note", {"text": "Prefer tabs", "tags": ["style"]}),
    ("search_notes", {"query": "refund rules"}),
    ("list_recent", {"n": 3}),
]
_PATCH = "*** Begin Patch\n*** Update File: pay/billing.py\n@@\n-a\n+b\n*** End Patch"
EVENTS = [
    {"hook_event_name": "SessionStart", "source": "startup"},
    {"hook_event_name": "UserPromptSubmit", "prompt": "Why does `charge` in pay/billing.py follow the refund rules?"},
    {"hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": {"file_path": "pay/billing.py", "offset": 9}},
    {
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "cd pay && cat 'billing.py' | wc"},
    },
    {"hook_event_name": "PostToolUse", "tool_name": "apply_patch", "tool_input": {"command": _PATCH}},
    {"hook_event_name": "Stop", "last_assistant_message": "Done.", "stop_hook_active": False},
]
TEAM_STATE = {
    "a.json": '{"format": 1, "database": "", "workspace": "pay", "joined": true}',
    "a/ledger.json": '{"format": 1, "cursor": 3, "notes": {"abc": [3, "d", 1, false]}, "sent": {"abc": "d"}, '
    '"refused": {"xyz": "why"}, "last_sync": "2026-01-31T09:30:00Z", "problem": ""}',
}
