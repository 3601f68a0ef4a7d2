"""A note follows its code, and says what became of it."""

import shutil

import pytest
from support import Folder, home, note_file

import codemoor

SETTLE = """
def settle_invoice(invoice, gateway):
    charge = gateway.capture(invoice.charge_id, amount=invoice.total)
    invoice.ledger.append(charge.reference)
    invoice.state = "settled"
    return charge
"""
REFUND = """
def refund_invoice(invoice, gateway):
    charge = gateway.refund(invoice.charge_id, amount=invoice.total)
    invoice.ledger.append(charge.reference)
    invoice.state = "refunded"
    return charge
"""
RENDER = """
def render_receipt(template, customer):
    return template.format(name=customer.display_name, locale=customer.locale)
"""
EDITED = SETTLE.replace('"settled"', '"paid"')
MAILER = """
class Mailer:
    def __init__(self, host):
        self.host = host

    def deliver(self, message):
        return Mailer.connect(self.host).send(message.as_bytes())

    def close(self):
        pass
"""


def indented(function, owner):
    return f"class {owner}:" + function.replace("\n", "\n    ").rstrip(" ")


@pytest.fixture(params=["uncommitted", "committed", "no git", "no git and no cache", "shallow clone"])
def refactor(request, tmp_path):
    """Saves a note on the files `before`, and gives its anchor's state once they have become `after`."""

    def run(before, anchor, after):
        folder = Folder(tmp_path / "work")
        for path, text in before.items():
            folder.write(path, text)
        if "no git" not in request.param:
            folder.init("git@example.com:acme/shop.git").commit("Start")
        with codemoor.open(folder.root) as project:
            note = project.memorize("A note", anchors=anchor).memory
        assert note.status == "active"
        for path in before.keys() - after.keys():
            (folder.root / path).unlink()
        for path, text in after.items():
            folder.write(path, text)
        if request.param in ("committed", "shallow clone"):
            folder.commit("Refactor")
        if request.param == "shallow clone":
            folder.git("clone", "-q", "--depth=1", folder.root.as_uri(), str(tmp_path / "clone"))
            folder = Folder(tmp_path / "clone")
            folder.git("remote", "set-url", "origin", "https://example.com/acme/shop")
        if request.param in ("no git and no cache", "shallow clone"):
            shutil.rmtree(home() / "cache")
        with codemoor.open(folder.root) as project:
            return project.show(note.id).anchors[0]

    return run


@pytest.mark.parametrize(
    ("after", "status", "symbol"),
    [
        ({"a.py": SETTLE.replace("settle_invoice", "book") + REFUND}, "moved", "a.py::book"),
        ({"a.py": EDITED.replace("settle_invoice", "book") + REFUND}, "changed", "a.py::book"),
        ({"a.py": REFUND, "b.py": RENDER + SETTLE}, "moved", "b.py::settle_invoice"),
        ({"a.py": REFUND, "b.py": EDITED}, "changed", "b.py::settle_invoice"),
        ({"a.py": REFUND, "c/d.py": SETTLE.replace("settle_invoice", "book")}, "moved", "c/d.py::book"),
        ({"a.py": indented(SETTLE, "Books") + REFUND}, "moved", "a.py::Books::settle_invoice"),
        ({"billing/core.py": SETTLE + REFUND}, "moved", "billing/core.py::settle_invoice"),
        ({"a.py": SETTLE.replace("gateway)", "gateway, retry=False)") + REFUND}, "changed", "a.py::settle_invoice"),
        ({"a.py": REFUND}, "stale", None),
        ({"a.py": RENDER + REFUND}, "stale", None),
        ({"a.py": REFUND.replace("refund_invoice", "give_back")}, "stale", None),
        ({"moved.py": REFUND}, "stale", None),
    ],
    ids=[
        "rename",
        "rename-edit",
        "move",
        "move-edit",
        "move-rename",
        "into-class",
        "file-rename",
        "signature",
        "beside-twin",
        "replaced",
        "twin-renamed",
        "twin-moved",
    ],
)
def test_where_a_function_went(after, status, symbol, refactor):
    anchor = refactor({"a.py": SETTLE + REFUND}, "settle_invoice", after)
    assert (anchor.status, anchor.symbol) == (status, symbol)


@pytest.mark.parametrize("name", ["Mailer", "Mailer::deliver", "Mailer::close"])
def test_a_renamed_class_takes_its_members_along(name, refactor):
    anchor = refactor({"a.py": MAILER}, f"a.py::{name}", {"a.py": MAILER.replace("Mailer", "Postman")})
    assert (anchor.status, anchor.symbol) == ("moved", f"a.py::{name.replace('Mailer', 'Postman')}")
    assert anchor.moved_from == f"a.py::{name}"


def test_two_equal_copies_are_candidates_and_neither_is_followed(refactor):
    anchor = refactor({"a.py": SETTLE}, "settle_invoice", {"b.py": SETTLE, "c.py": SETTLE})
    assert (anchor.status, sorted(anchor.candidates)) == ("stale", ["b.py::settle_invoice", "c.py::settle_invoice"])


def test_a_namesake_that_was_always_there_is_not_the_successor(refactor):
    assert refactor({"a.py": SETTLE, "b.py": SETTLE}, "a.py::settle_invoice", {"b.py": SETTLE}).status == "stale"


def test_a_file_that_is_moved_over_its_old_version_takes_its_notes_along(repo, project):
    old = RENDER.replace("render_receipt", "settle_invoice")
    repo.write("new_billing.py", SETTLE)
    repo.write("billing.py", old)
    repo.commit("Start")
    note = project.memorize("A note", anchors="new_billing.py::settle_invoice").memory
    repo.git("mv", "billing.py", "legacy_billing.py")
    repo.git("mv", "new_billing.py", "billing.py")
    assert project.show(note.id).anchors[0].symbol == "billing.py::settle_invoice"


UNRELATED_CLASS = """
class Timer:
    def __init__(self, clock):
        self.started = clock.now()

    def deliver(self, event):
        self.listeners.notify(event.elapsed)

    def close(self):
        self.listeners.clear()
"""
WRAPPED = "def make_settler(registry):" + SETTLE.replace("\n", "\n    ") + "return registry.add(settle_invoice)\n"


@pytest.mark.parametrize(
    ("before", "anchor", "after", "symbol"),
    [
        (MAILER, "Mailer::deliver", UNRELATED_CLASS, None),
        ("ITEM_TYPE = reflect.type_of(Item())\n", "ITEM_TYPE", "NODE_TYPE = reflect.type_of(Node())\n", None),
        (SETTLE, "settle_invoice", WRAPPED, "a.py::make_settler::settle_invoice"),
    ],
    ids=["namesake-in-unrelated-class", "next-constant", "wrapped"],
)
def test_what_merely_stands_in_the_old_place_is_not_the_successor(before, anchor, after, symbol, repo, project):
    repo.write("a.py", before)
    repo.commit("Start")
    note = project.memorize("A note", anchors=f"a.py::{anchor}").memory
    repo.write("a.py", after)
    assert project.show(note.id).anchors[0].symbol == symbol


BY_NUMBER = "  void put(int key) { numbers.add(key); audit(key); }\n"
BY_TEXT = "  void put(String key) { texts.add(key); audit(key); }\n"


@pytest.mark.parametrize(
    ("members", "status", "name"),
    [
        (BY_TEXT, "stale", None),
        (BY_NUMBER, "active", "put"),
        (BY_TEXT + BY_NUMBER.replace("int key", "long key"), "changed", "put(long)"),
        (BY_TEXT + BY_NUMBER.replace("put", "putNumber"), "moved", "putNumber"),
        (BY_TEXT.replace("audit", "log") + BY_NUMBER, "active", "put(int)"),
    ],
)
def test_overloads_are_told_apart(members, status, name, refactor):
    anchor = refactor(
        {"S.java": f"class S {{\n{BY_NUMBER}{BY_TEXT}}}"}, "S.put(int)", {"S.java": f"class S {{\n{members}}}"}
    )
    assert (anchor.status, anchor.symbol) == (status, name and f"S.java::S::{name}")


@pytest.mark.parametrize(
    ("after", "status", "path"),
    [
        ({"ops/run.md": SETTLE, "other.md": RENDER}, "moved", "ops/run.md"),
        ({"ops/deploy.md": EDITED, "other.md": RENDER}, "moved", "ops/deploy.md"),
        ({"other.md": RENDER, "new.md": MAILER}, "stale", None),
    ],
)
def test_a_file_anchor_follows_its_file(after, status, path, refactor):
    anchor = refactor({"deploy.md": SETTLE, "other.md": RENDER}, "deploy.md", after)
    assert (anchor.status, anchor.path) == (status, path)


@pytest.fixture
def note(repo, project):
    repo.write("a.py", SETTLE + REFUND)
    repo.commit("Start")
    return project.memorize("settle_invoice must be idempotent").memory.id


def test_a_folder_anchor_follows_its_folder(payments, project):
    note = project.memorize("Owned by the billing team", anchors="src/payments").memory
    payments.git("mv", "src/payments", "src/billing")
    assert project.show(note.id).anchors[0].path == "src/billing"


def test_a_slow_drift_over_many_commits_is_followed_step_by_step(note, repo, project):
    lines, name, path = SETTLE.strip().split("\n")[1:], "settle_invoice", "a.py"
    for step in range(12):
        (repo.root / path).unlink()
        lines[step % 4] = f"    value_{step} = source_{step}.compute_{step}(option_{step})"
        name, path = (
            (f"stage_{step}", path) if step % 3 == 0 else (name, f"m{step}.py") if step % 3 == 1 else (name, path)
        )
        repo.write(path, "\n".join((f"def {name}(invoice, gateway):", *lines, "")))
        repo.commit(f"Step {step}")
        for filler in range(3):
            repo.write(f"filler_{step}.py", f"def filler_{step}():\n    return {filler}\n")
            repo.commit("Unrelated")
    repo.replace(path, name, "uncommitted_name")
    anchor = project.show(note).anchors[0]
    assert (anchor.status, anchor.symbol) == ("changed", f"{path}::uncommitted_name")


def test_a_later_lookalike_of_long_deleted_code_is_not_its_successor(note, repo, project):
    repo.write("a.py", RENDER)
    repo.commit("Drop the billing code")
    repo.write("a.py", RENDER + EDITED.replace("settle_invoice", "void").replace("capture", "cancel"))
    anchor = repo.commit("Add voiding") and project.show(note).anchors[0]
    assert (anchor.status, anchor.commit[13:]) == ("stale", "Drop the billing code")


def test_a_changed_note_shows_signatures_diff_and_commit(note, repo, project):
    repo.write("a.py", EDITED.replace("gateway)", "gateway, retry)") + REFUND)
    assert project.show(note).anchors[0].commit is None
    commit = repo.commit("Allow retries").git("rev-parse", "HEAD")[:12]
    repo.write("a.py", repo.read("a.py") + RENDER)
    repo.commit("Touch something else")
    assert repo.text("show", note).splitlines()[2:] == [
        f"  changed: a.py::settle_invoice lines 1-5 (its signature changed; commit {commit} Allow retries)",
        "    | -def settle_invoice(invoice, gateway):",
        "    | +def settle_invoice(invoice, gateway, retry):",
        "    |      charge = gateway.capture(invoice.charge_id, amount=invoice.total)",
        "    |      invoice.ledger.append(charge.reference)",
        '    | -    invoice.state = "settled"',
        '    | +    invoice.state = "paid"',
        "    |      return charge",
    ]


def test_uncommitted_code_has_a_diff_from_the_cache_and_no_body_in_the_note(repo, project):
    repo.write("a.py", SETTLE)
    note = project.memorize("settle_invoice is new").memory.id
    repo.write("a.py", EDITED)
    assert '+    invoice.state = "paid"' in project.show(note).anchors[0].diff
    assert "capture" not in note_file(note).read_text()


def test_a_rewritten_history_costs_the_diff_and_never_the_note(note, repo, project):
    repo.write("a.py", REFUND)
    repo.write("b.py", EDITED)
    shutil.rmtree(repo.root / ".git" / "objects")
    shutil.rmtree(home() / "cache")
    (repo.root / ".git" / "objects").mkdir()
    (anchor,) = repo.json("show", note)["anchors"]
    assert (anchor["status"], anchor["symbol"], anchor["diff"]) == ("changed", "b.py::settle_invoice", None)


def test_a_move_is_counted_once_and_confirming_settles_it(note, repo, project):
    repo.git("mv", "a.py", "b.py")
    assert [project.verify().moved for _ in range(2)] == [1, 0]
    assert "moved: a.py::settle_invoice -> b.py::settle_invoice" in repo.text("remember", "idempotent")
    assert project.verify(note, confirm=True).memories[0].status == "active"
    repo.git("mv", "b.py", "c.py")
    assert project.show(note).anchors[0].moved_from == "b.py::settle_invoice"


def test_a_trail_is_taken_up_again_when_the_code_turns_up_elsewhere(note, repo, project):
    repo.write("a.py", REFUND)
    assert project.show(note).status == repo.json("show", note)["status"] == "stale"
    repo.write("b.py", SETTLE.replace("settle_invoice", "book"))
    assert project.show(note).status == repo.json("show", note)["status"] == "moved"


@pytest.mark.parametrize(
    "damaged", ["def settle_inv(invoice, ", "<<<<<<< ours\nx = 1\n=======\nx = 2\n>>>>>>> theirs\n"]
)
def test_a_half_written_file_makes_nothing_stale(damaged, note, repo, project):
    repo.write("a.py", damaged)
    assert project.show(note).status == "unknown"


def test_a_file_that_never_parsed_whole_can_still_lose_a_symbol(repo, project):
    broken = "\n\n\n\nfn odd() { ??? }\n"
    repo.write("a.rs", "fn wanted_here() { go() }\n" + broken)
    note = project.memorize("wanted_here matters").memory.id
    repo.write("a.rs", broken)
    assert project.show(note).status == "stale"


def test_a_note_from_an_unmerged_branch_says_where_its_code_lives(note, repo, project):
    repo.git("switch", "-qc", "receipts")
    repo.write("r.py", RENDER)
    on_branch = project.memorize("render_receipt trusts the locale").memory.id
    repo.commit("Add receipts").git("switch", "-q", "main")
    anchor = project.show(on_branch).anchors[0]
    assert (anchor.status, anchor.branch) == ("stale", "receipts")
    reply = repo.text("remember", "locale")
    assert "lives on the branch receipts" in reply and "supersede" not in reply

    repo.git("merge", "--squash", "receipts")
    repo.commit("Receipts, squashed")
    assert [project.show(one).status for one in (note, on_branch)] == ["active", "active"]
    repo.git("rm", "-q", "r.py")
    anchor = repo.commit("Drop receipts") and project.show(on_branch).anchors[0]
    assert (anchor.status, anchor.branch, anchor.commit[13:]) == ("stale", None, "Drop receipts")


def test_a_rebase_and_the_loss_of_the_old_commits_disturb_nothing(note, repo, project):
    repo.git("switch", "-qc", "topic")
    repo.write("r.py", RENDER)
    repo.commit("Add receipts")
    on_branch = project.memorize("render_receipt trusts the locale").memory.id
    repo.git("switch", "-q", "main")
    repo.git("mv", "a.py", "b.py")
    repo.commit("Rename").git("rebase", "-q", "main", "topic")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    repo.git("mv", "r.py", "s.py")
    assert [repo.json("show", one)["anchors"][0]["path"] for one in (note, on_branch)] == ["b.py", "s.py"]


def test_a_branch_is_named_even_after_a_rebase_and_a_rename(note, repo, project):
    repo.git("switch", "-qc", "draft")
    repo.write("r.py", RENDER)
    on_branch = repo.commit("Add receipts") and project.memorize("render_receipt trusts the locale").memory.id
    repo.git("switch", "-q", "main")
    repo.commit("Meanwhile").git("rebase", "-q", "main", "draft")
    repo.git("branch", "-m", "receipts")
    repo.git("switch", "-q", "main")
    assert project.show(on_branch).anchors[0].branch == "receipts"


def test_each_worktree_has_its_own_flips(note, repo, tmp_path):
    repo.git("worktree", "add", "-q", str(tmp_path / "other"))
    other = Folder(tmp_path / "other")
    other.write("a.py", REFUND)
    assert [folder.json("verify")["staled"] for folder in (other, repo, other)] == [1, 0, 0]


def test_check_fails_for_changed_or_stale_notes_alone(note, repo):
    repo.git("mv", "a.py", "b.py")
    assert repo.run("verify", "--check").returncode == 0
    repo.write("b.py", EDITED)
    assert [repo.run("verify", "--check").returncode for _ in range(2)] == [1, 1]
    repo.text("memorize", "It is paid now", "--supersedes", note)
    assert repo.run("verify", "--check").returncode == 0


def test_since_keeps_to_what_the_branch_touched(note, repo, project):
    other = project.memorize("refund_invoice is final").memory.id
    repo.write("a.py", EDITED + REFUND)
    repo.commit("Changed on main").git("switch", "-qc", "topic")
    repo.write("a.py", EDITED + REFUND + RENDER)
    assert repo.run("verify", "--check", "--since", "main").returncode == 0
    repo.write("a.py", EDITED)
    failed = repo.commit("Drop refunds").run("verify", "--check", "--since", "main")
    assert (failed.returncode, other in failed.stdout, note in failed.stdout) == (1, True, False)
    for reference in ("nowhere", "--all"):
        assert "Name a branch, tag or commit" in repo.run("verify", f"--since={reference}").stderr


def test_edit_binds_a_note_anew_and_keeps_what_it_said(note, repo):
    repo.write("a.py", RENDER)
    refused = repo.run("edit", note, "--anchors", "no_such_name")
    assert (refused.returncode, "nothing was changed" in refused.stderr) == (2, True)
    edited = repo.json("edit", note, "--anchors", "render_receipt", "--content", "Receipts are idempotent")["memory"]
    assert (edited["status"], edited["title"]) == ("active", "Receipts are idempotent")
    assert [anchor["ref"] for anchor in edited["anchors"]] == ["a.py::render_receipt"]
    assert "content: settle_invoice must be idempotent" in note_file(note).read_text()
    assert "nothing to change" in repo.run("edit", note).stderr


@pytest.mark.parametrize(
    ("before", "anchor", "after"),
    [
        ({"a.py": "class AuthError(Exception): pass"}, "AuthError", {"b.py": "class DiskFull(Exception): pass"}),
        (
            {"a.py": "def refund(id): raise NotImplementedError"},
            "refund",
            {"b.py": "def resend(id): raise NotImplementedError"},
        ),
        ({"a.py": "def close(): pass"}, "close", {"a.py": "def flush(): pass"}),
        ({"a/__init__.py": "", "x.py": ""}, "a/__init__.py", {"zz/__init__.py": "", "x.py": ""}),
    ],
)
def test_trivial_code_is_not_followed_to_something_unrelated(before, anchor, after, refactor):
    assert refactor(before, anchor, after).status == "stale"


def test_a_constant_is_followed_in_its_place_and_not_to_an_equal_value(repo, project):
    repo.write("a.py", "RETRIES = 3\n" + SETTLE)
    note = project.memorize("Tuned", anchors="RETRIES").memory.id
    repo.write("a.py", SETTLE + "POOL_SIZE = 3\n")
    assert project.show(note).status == "stale"
    repo.write("a.py", "ATTEMPTS = 3\n" + SETTLE)
    assert project.show(note).status == "moved"


def test_code_that_is_not_checked_out_is_not_gone(repo, project, tmp_path):
    library = Folder(tmp_path / "library").init()
    library.write("r.py", RENDER)
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.commit().root), "lib")
    repo.write("a/x.py", "")
    repo.write("b/s.py", SETTLE)
    repo.commit()
    saved = [project.memorize(f"{name} matters").memory.id for name in ("render_receipt", "settle_invoice")]
    repo.git("submodule", "deinit", "-q", "-f", "lib")
    repo.git("sparse-checkout", "set", "a")
    assert [project.show(one).anchors[0].reason for one in saved] == [
        "the submodule lib is not checked out",
        "it is outside the sparse checkout",
    ]
