"""What a note is bound to, and what becomes of it when the code changes."""

import re

import pytest
from support import note_file

import codemoor

BILLING = """
class Invoice:
    def total(self):
        return sum(self.lines)

    def send(self):
        mail(self)


def apply_discount(invoice, rate):
    return invoice.total() * (1 - rate)


def run():
    pass


def shared_helper():
    return 1
"""


@pytest.fixture(autouse=True)
def billing(repo):
    repo.write("src/billing.py", BILLING)
    repo.write("src/other.py", "def shared_helper():\n    return 2\n")


def bound(project, content="A note", **options):
    return [
        anchor.symbol or anchor.path or anchor.ref for anchor in project.memorize(content, **options).memory.anchors
    ]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("apply_discount rounds down.", ["apply_discount"]),
        ("Invoice.total and Invoice::send agree", ["Invoice::total", "Invoice::send"]),
        ("Call `run` first, then `self.send()`", ["run", "Invoice::send"]),
        ("run() must come first", ["run"]),
        ("billing.run is slow", ["run"]),
        ("See `src/billing.py::Invoice`", ["Invoice"]),
        ("We run the total and send an Invoice, e.g. nightly run(s)", []),
        ("shared_helper is ambiguous, and no_such_name is unknown", []),
        ("requests.send times out; see https://example.com/apply_discount", []),
        ("An example:\n```\napply_discount(x)\n```", []),
    ],
)
def test_names_in_the_text_are_bound_and_ordinary_words_are_not(content, names, project):
    assert bound(project, content) == [f"src/billing.py::{name}" for name in names]


def test_related_files_settle_an_ambiguous_name(project):
    assert bound(project, "shared_helper is hot", related_files="src/other.py") == ["src/other.py::shared_helper"]


@pytest.mark.parametrize("options", [{"global_": True}, {"memory_type": "user_preference"}])
def test_global_notes_and_preferences_are_not_bound(options, project):
    assert bound(project, "Name things like apply_discount", related_files="src/other.py", **options) == []


def test_a_dot_binds_to_the_repository_alone(repo, project):
    note = project.memorize("apply_discount is an example", anchors=".", related_files="src/billing.py").memory
    (repo.root / "src/billing.py").unlink()
    assert ([anchor.ref for anchor in note.anchors], project.show(note.id).status) == (["."], "active")


@pytest.mark.parametrize(
    "anchor",
    [
        "src/billing.py::Invoice::total",
        "src/billing.py:total",
        "billing.py:Invoice.total",
        "Invoice.total",
        "total",
        "src\\billing.py:3",
        "total()",
    ],
)
def test_every_way_to_write_an_anchor(anchor, project):
    (state,) = project.memorize("A note", anchors=anchor).memory.anchors
    assert (state.ref, state.start_line, state.end_line) == ("src/billing.py::Invoice::total", 2, 3)


def test_an_ambiguous_anchor_is_saved_and_binds_when_one_symbol_is_left(repo, project):
    note = project.memorize("A note", anchors="shared_helper").memory
    assert note.status == "unknown"
    assert note.anchors[0].candidates == ["src/billing.py::shared_helper", "src/other.py::shared_helper"]
    (repo.root / "src/other.py").unlink()
    saved = note_file(note.id).read_bytes()
    assert project.show(note.id).anchors[0].symbol == "src/billing.py::shared_helper"
    assert note_file(note.id).read_bytes() == saved
    repo.replace("src/billing.py", "return 1", "return 3")
    assert project.verify().changed == 1
    assert "hash:" in note_file(note.id).read_text()


def test_a_path_outside_the_project_is_left_out_and_the_note_is_kept(project):
    saved = project.memorize("Keep this", anchors="../x.py::f", related_files="/somewhere/else.py")
    assert (saved.created, saved.memory.anchors, saved.memory.related_files) == (True, [], [])
    assert ["outside the project" in warning for warning in saved.warnings] == [True, True]


def test_a_file_anchor_asks_only_for_presence(repo, project):
    note = project.memorize("Generated weekly", related_files="src/other.py").memory
    repo.write("src/other.py", "rewritten = True\n")
    assert project.show(note.id).status == "active"
    (repo.root / "src/other.py").unlink()
    assert project.show(note.id).status == "stale"


def test_a_class_anchor_covers_signatures_but_not_bodies(repo, project):
    note = project.memorize("A note", anchors="Invoice").memory
    repo.replace("src/billing.py", "mail(self)", "post(self)")
    assert project.show(note.id).status == "active"
    repo.replace("src/billing.py", "def send(self)", "def send(self, to)")
    assert project.show(note.id).status == "changed"


def test_losing_one_of_two_anchors_is_a_change_that_can_be_confirmed(repo, project):
    note = project.memorize("apply_discount calls Invoice.send").memory
    repo.replace("src/billing.py", "    def send(self):\n        mail(self)\n", "")
    assert project.show(note.id).status == "changed"
    assert project.verify(note.id, confirm=True).memories[0].status == "active"


def test_a_confirmed_note_holds_for_the_old_code_and_the_new(repo, project):
    note = project.memorize("apply_discount rounds down").memory
    repo.replace("src/billing.py", "1 - rate", "1.0 - rate")
    assert project.verify().changed == 1
    assert project.verify(note.id, confirm=True).confirmed == [note.id]
    for source in (repo.read("src/billing.py"), BILLING):
        repo.write("src/billing.py", source)
        report = project.verify()
        assert (report.memories, report.changed, report.revived) == ([], 0, 0)


def test_a_stale_note_cannot_be_confirmed_and_confirming_needs_ids(repo, project):
    note = project.memorize("apply_discount rounds down").memory
    (repo.root / "src/billing.py").unlink()
    report = project.verify(note.id, confirm=True)
    assert (report.confirmed, report.memories[0].status) == ([], "stale")
    assert "its code is gone" in report.warnings[0]
    with pytest.raises(codemoor.InputError, match="confirm needs memory_ids"):
        project.verify(confirm=True)


@pytest.mark.parametrize(
    "damage",
    [
        lambda source: source.replace("def apply_discount(invoice, rate):", "def apply_discount(invoice, "),
        lambda source: source.replace("(1 - rate)", "(1 - "),
        lambda source: source.replace(
            "    return inv", "<<<<<<< HEAD\n    return 0\n=======\n    return 1\n>>>>>>> topic\n    return inv"
        ),
        lambda source: b"\x00" + source.encode(),
    ],
)
def test_a_damaged_file_makes_a_note_unknown_and_never_flips_it(damage, repo, project):
    project.memorize("apply_discount rounds down")
    repo.write("src/billing.py", damage(BILLING))
    report = project.verify()
    assert (report.staled, report.changed, report.memories[0].status) == (0, 0, "unknown")
    assert report.memories[0].anchors[0].reason


def test_ignoring_a_file_does_not_make_its_notes_stale(repo, project):
    note = project.memorize("apply_discount rounds down").memory
    repo.write(".gitignore", "billing.py\n")
    assert project.show(note.id).status == "unknown"


def test_a_new_overload_leaves_the_note_on_its_own(repo, project):
    repo.write("S.java", "class S {\n  void put(int k) { a(); }\n}\n")
    note = project.memorize("A note", anchors="S.put").memory
    repo.write("S.java", "class S {\n  void put(String k) { b(); }\n  void put(int k) { a(); }\n}\n")
    (anchor,) = project.show(note.id).anchors
    assert (anchor.status, anchor.symbol) == ("active", "S.java::S::put(int)")


def test_a_note_confirmed_without_one_symbol_is_stale_when_the_other_goes(repo, project):
    note = project.memorize("apply_discount calls Invoice.send").memory
    repo.replace("src/billing.py", "    def send(self):\n        mail(self)\n", "")
    project.verify(note.id, confirm=True)
    repo.write("src/billing.py", "")
    assert project.show(note.id).status == "stale"


@pytest.mark.parametrize(
    "content", ["Never push to `main`", "The column user_id is nullable", "See cfg.yaml on the server"]
)
def test_a_branch_a_fixture_and_a_file_name_are_not_bound(content, repo, project):
    repo.write("cfg.py", "def main(): ...\ndef yaml(): ...\n")
    repo.write("tests/helpers.py", "def user_id(): ...\n")
    assert bound(project, content) == []


def test_an_ignored_file_can_be_an_anchor(repo, project):
    repo.write(".gitignore", "build\n")
    repo.write("build/out.js", "")
    assert project.memorize("Built nightly", related_files="build/out.js").memory.status == "active"


@pytest.mark.parametrize("path", ["a:b.py", "a::b.py", "b\\c.py"])
def test_an_id_with_an_odd_path_is_an_anchor(path, repo, project):
    repo.write(path, "def odd(): ...\n")
    assert bound(project, anchors=f"{path}::odd") == [f"{path}::odd"]


@pytest.mark.parametrize("folder", ["src/main/java/com/example/demo", "examples/shop"])
def test_code_in_a_package_called_example_is_bound_like_any_other(folder, repo, project):
    repo.write(f"{folder}/Cart.java", "class Cart { void addItem() {} }")
    assert bound(project, "addItem is not atomic") == [f"{folder}/Cart.java::Cart::addItem"]


OVERLOADED = """
import typing as t

class Context:
    @t.overload
    def invoke(self, callback: int): ...
    @overload
    def invoke(self, callback: str): ...
    def invoke(self, callback): return callback

    @property
    def size(self): return 1
    @size.setter
    def size(self, value): ...

class Sized(Protocol):
    @overload
    def fit(self, to: int): ...

def fit(): ...
"""


@pytest.mark.parametrize(
    ("name", "symbols"),
    [
        ("Context.invoke", ["core.py::Context::invoke(self,callback)"]),
        ("Context.size", ["core.py::Context::size(self)"]),
        ("Box.width", ["box.ts::Box::width()"]),
        ("fit()", []),
    ],
)
def test_a_name_passes_over_overload_signatures_and_setters(name, symbols, repo, project):
    repo.write("core.py", OVERLOADED)
    repo.write("core.pyi", "class Context:\n    def invoke(self, callback): ...\n")
    repo.write("box.ts", "class Box {\n  set width(to: number) {}\n  get width() { return 1 }\n}\n")
    assert bound(project, f"{name} fills in defaults") == symbols
    if symbols:
        assert bound(project, anchors=[name]) == project.graph("impact", node_id=name).subjects == symbols


def test_a_route_in_the_text_is_bound(repo, project):
    repo.write("app.py", 'from flask import Flask\napp = Flask("x")\n@app.post("/charges/<id>")\ndef pay(id): ...\n')
    assert bound(project, "GET /other is fine; never retry POST /charges/<id>.") == ["app.py::POST /charges/<id>"]


def test_a_note_left_unbound_by_an_ambiguous_name_is_told_the_choices(project):
    assert project.memorize("shared_helper is slow").warnings == [
        "shared_helper can mean src/billing.py::shared_helper, src/other.py::shared_helper. "
        "To bind the note, call verify with its id, confirm, and one of them in anchors."
    ]
    assert project.memorize("apply_discount calls shared_helper").warnings == []


def test_a_path_into_a_nested_worktree_means_the_same_file_here(repo, project):
    code = "def charge_card():\n    return 1\n"
    repo.write("pay.py", code)
    repo.commit().git("worktree", "add", "-q", "trees/x")
    note = project.memorize("It charges once", anchors=["trees/x/pay.py:1"], related_files=["trees/x/pay.py"]).memory
    assert ([anchor.ref for anchor in note.anchors], note.related_files) == (["pay.py::charge_card"], ["pay.py"])
    repo.write("trees/x/pay.py", f"def refund(): ...\n{code}")
    saved = project.memorize("Money goes back", anchors=["trees/x/pay.py:1"])
    assert (saved.memory.anchors, "another worktree" in saved.warnings[0]) == ([], True)
    with pytest.raises(codemoor.InputError, match="another worktree"):
        project.edit(note.id, anchors=["trees/x/pay.py:1"])


def test_a_symbol_that_an_earlier_grammar_gave_the_wrong_owner_keeps_its_note(repo, project):
    method = "  void {}(string text)\n#if BODIES\n  {{ Emit(text, {}); }}\n#else\n  ;\n#endif\n"
    repo.write("Log.cs", "interface ILog {\n" + method.format("Open", 1) + method.format("Write", 2) + "}\n")
    repo.commit()
    note = project.memorize("Callers rely on this one.", anchors=["Write"]).memory
    file = note_file(note.id)
    misread = re.sub(r"hash: .*", 'hash: "9c26a19cebb86f53"\n    errors: 3', file.read_text())
    file.write_text(misread.replace("ILog::Write", "Open::Write"))

    def state():
        (anchor,) = project.remember("callers rely").memories[0].anchors
        return anchor.symbol, anchor.status

    assert state() == ("Log.cs::ILog::Write", "active")
    repo.replace("Log.cs", "text, 1", "text, 3")
    assert state() == ("Log.cs::ILog::Write", "active")
    repo.replace("Log.cs", "text, 2", "text, 4")
    assert state() == ("Log.cs::ILog::Write", "changed")
