import json
import shutil
import subprocess
import textwrap

import pytest

import codemoor

CODE = {
    "src/retry.py": "MAX_RETRIES = 3\nPAGE_SIZE = 50\n\n\ndef back_off(attempt):\n    return min(2**attempt, 30)\n",
    "src/mail.py": "def send_mail(to):\n    return deliver(to, sender='shop')\n",
    "src/routes.py": "def list_orders(user):\n    return [order for order in user.orders if order.is_open]\n",
    "src/config.py": "SESSION_TIMEOUT_MINUTES = 45\nLOG_LEVEL = 'debug'\n",
    "src/orders.py": 'class State(Enum):\n    OPEN = 1\n    VOID = 2\n\n\nTTL = 300\nconnect(os.environ["SHOP_URL"])\n',
    ".nvmrc": "20\n",
    "Makefile": "lint:\n\truff check .\n\ncheck:\n\tpytest\n",
    "package.json": json.dumps({"scripts": {"dev": "vite", "e2e": "playwright test"}}, indent=2),
}
FALSE = {
    "`MAX_RETRIES` is 3.": "+MAX_RETRIES = 5",
    "`back_off` waits 30 seconds at most.": "min(2**attempt, 60)",
    "`LOG_LEVEL` defaults to `debug`.": "changed: src/config.py",
    "The session timeout is 45 minutes.": "+SESSION_TIMEOUT_MINUTES = 15",
    "The project needs Node 20.": "+22",
    "`TTL` is 5 minutes.": "+TTL = 600",
    "An order can be `State.VOID`.": "stale: src/orders.py::State::VOID",
    "Set `SHOP_URL` first.": "stale: SHOP_URL",
    "Mail goes through `send_mail()`.": "stale: src/mail.py::send_mail",
    "Routes live in `src/routes.py`.": "src/routes.py -> src/api/orders.py",
    "Run `make lint` before you push.": "stale: Makefile::lint",
    "Run `npm run e2e` for the browser tests.": "stale: package.json::scripts.e2e",
}
TRUE = [
    "`PAGE_SIZE` is 50.",
    "`list_orders` gives only the open orders.",
    "Run `make check` and `npm run dev`.",
    "`src/mail.py` was removed on purpose.",
    "Keep a function under 30 lines.",
    "Step 3: open `src/retry.py`, and give it a limit, e.g. 30.",
    "We stay with Node 18+.",
]


def guide(rules):
    return "# Guide\n\n" + "".join(f"## Part {at}\n\n{rule}\n\n" for at, rule in enumerate(rules))


def start(repo, rules, path="CLAUDE.md"):
    for name, text in CODE.items():
        repo.write(name, text)
    repo.write(path, guide(rules))
    return repo.commit().git("rev-parse", "--short=12", "HEAD").strip()


def rework(repo):
    repo.write("src/retry.py", CODE["src/retry.py"].replace("= 3", "= 5").replace("30", "60"))
    repo.write("src/config.py", "SESSION_TIMEOUT_MINUTES = 15\nLOG_LEVEL = 'info'\n")
    repo.write("src/api/orders.py", CODE["src/routes.py"])
    repo.git("rm", "-q", "src/mail.py", "src/routes.py")
    repo.write("src/orders.py", 'class State(Enum):\n    OPEN = 1\n\n\nTTL = 600\nconnect(os.environ["DATABASE"])\n')
    repo.write(".nvmrc", "22\n")
    repo.write("Makefile", "check:\n\tpytest -q\n")
    repo.write("package.json", json.dumps({"scripts": {"dev": "vite --open"}}, indent=2))
    repo.commit("Rework the shop")
    repo.write("README.md", "A shop.")
    repo.commit("Add a readme")


def test_false_sentences_are_shown_and_stay_flagged_once_accepted(repo, project):
    written_in = start(repo, [*FALSE, *TRUE])
    rework(repo)
    result = project.ingest(".")
    assert [(one.text, one.written_in) for one in result.outdated] == [(text, written_in) for text in FALSE]
    assert [one.name for one in result.dead_references] == [
        "State.VOID",
        "SHOP_URL",
        "send_mail()",
        "src/routes.py",
        "make lint",
        "npm run e2e",
    ]
    shown = repo.text("ingest", ".").split("\n\n")
    for text, line in FALSE.items():
        (alarm,) = (one for one in shown if text in one)
        assert line in alarm
        assert "Rework the shop" in alarm
    accepted = project.proposals("accept", all_=True).accepted
    assert [one.content for one in accepted if one.status in ("changed", "stale", "moved")] == list(FALSE)


def test_a_sentence_keeps_its_age_through_a_reflow_and_a_rename(repo, project):
    rule = "When the bank is slow to answer, `back_off` waits 30 seconds at most."
    written_in = start(repo, [rule, *TRUE], ".cursorrules")
    rework(repo)
    repo.git("rm", "-q", ".cursorrules")
    repo.write("CLAUDE.md", guide([*TRUE, "* " + "\n  ".join(textwrap.wrap(rule, 30))]))
    repo.commit().git("mv", "CLAUDE.md", "AGENTS.md")
    assert [(one.path, one.text, one.written_in) for one in project.ingest(".").outdated] == [
        ("AGENTS.md", rule, written_in)
    ]


def test_a_corrected_proposal_is_active_and_a_half_corrected_one_is_not(repo, project):
    rules = "\n".join(
        ["- `MAX_RETRIES` is 3.", "- `back_off` waits 30 seconds at most.", *["- Keep it all plain."] * 9]
    )
    start(repo, [rules])
    rework(repo)
    (proposal,) = project.ingest(".").proposals
    statuses = [proposal.status]
    for old, new in (("is 3", "is 5"), ("30", "60")):
        rules = rules.replace(old, new)
        statuses.append(project.proposals("edit", proposal.id, content=rules).proposals[0].status)
    assert statuses == ["changed", "changed", "active"]


@pytest.mark.parametrize("kind", ["uncommitted", "shallow", "no git"])
def test_without_the_commit_that_wrote_it(repo, tmp_path, kind):
    false = ["`MAX_RETRIES` is 3.", "The project needs Node 20.", "Mail goes through `send_mail()`."]
    rules = [*false, *TRUE, "Set `PAGE_SIZE=10` when you debug.", "`SESSION_TIMEOUT_MINUTES` is 900 seconds."]
    start(repo, [] if kind == "uncommitted" else rules)
    rework(repo)
    copy = tmp_path / "copy"
    depth = ["--depth=1"] if kind == "shallow" else []
    subprocess.run(["git", "clone", "-q", *depth, repo.root.as_uri(), copy], check=True)
    (copy / "CLAUDE.md").write_text(guide(rules))
    if kind == "no git":
        shutil.move(copy / ".git", tmp_path / "removed")
    with codemoor.open(copy) as project:
        result = project.ingest(".")
        assert [one.text for one in result.outdated] == false
        assert "MAX_RETRIES = 5" in result.outdated[0].changes[0].diff
        assert ("Rework the shop" in (result.outdated[0].changes[0].commit or "")) == (kind == "uncommitted")
        assert any("--unshallow" in warning for warning in result.warnings) == (kind == "shallow")
        accepted = project.proposals("accept", all_=True).accepted
        assert [one.content for one in accepted if one.status in ("changed", "stale")] == false


def test_a_plain_word_is_not_bound_to_a_stranger(repo, project):
    repo.write("packages/api/rpc.ts", "const t = init()\nexport const router = t.router\nexport function Trans() {}\n")
    repo.write("web/client.ts", "export const api = makeClient()\nexport function charge() {}\nconst config = {}\n")
    rules = [
        "Wrap every label in `t`, and every paragraph in `Trans` from Lingui.",
        "**`api`:** the public HTTP service.",
        "Each package has a `config` and a `router`.",
        "Money leaves only through `charge`.",
        "`t` in `packages/api/rpc.ts` makes the routers.",
    ]
    repo.write("AGENTS.md", guide(rules))
    assert [[anchor.ref for anchor in one.anchors] for one in project.ingest(".").proposals] == [
        *([], [], []),
        ["web/client.ts::charge"],
        ["packages/api/rpc.ts::t"],
    ]


def test_a_sentence_is_read_under_its_heading_and_in_its_folder(repo, project):
    repo.write("web/src/charge.py", "def charge(card):\n    for retry in range(4):\n        card.charge()\n")
    repo.write("web/old.py", "print('old')\n")
    for folder in ("web", "admin"):
        repo.write(f"{folder}/package.json", '{"dependencies": {\n"react": "^18.2.0",\n"zod": "^3.1.0"\n}}')
        repo.write(f"{folder}/AGENTS.md", "Built on **React 18** and Zod 3.\n")
    tree = "```\nweb/\n├── old.py  # start here\n└── src/\n```"
    repo.write("CLAUDE.md", f"## Paying (`charge.py`)\r\n\r\n- A charge has 4 retries.\r\n\r\n{tree}\n".encode())
    repo.commit().git("rm", "-q", "web/old.py")
    repo.replace("web/src/charge.py", "4", "6")
    repo.replace("web/package.json", "18.2", "19.0")
    repo.replace("admin/package.json", "3.1", "3.9")
    found = [(one.path, one.line) for one in project.ingest(".").outdated]
    assert found == [("CLAUDE.md", 3), ("CLAUDE.md", 7), ("web/AGENTS.md", 1)]


def test_a_replaced_tool_a_count_in_words_and_a_threshold(repo, project):
    repo.write("package.json", '{"scripts": {\n"test": "jest --ci",\n"lint": "eslint ."\n}}')
    repo.write("src/send.js", "const MAX_ATTEMPTS = 4;\n")
    repo.write("pyproject.toml", "[tool.coverage.report]\nfail_under = 80\n")
    rules = ["Tests run on Jest.", "The sender tries four times.", "Coverage must stay above 80%.", "We use ESLint."]
    repo.write("AGENTS.md", "".join(f"- {rule}\n" for rule in rules))
    repo.commit()
    repo.replace("package.json", "jest --ci", "vitest run")
    repo.replace("src/send.js", "4", "5")
    repo.replace("pyproject.toml", "80", "90")
    repo.commit()
    assert [one.line for one in project.ingest(".").outdated] == [1, 2, 3]
