"""Each language's fixture has its whole symbol list beside it, in a file that ends in `.expected`."""

import subprocess
import sys

import pytest
from support import FIXTURES, symbols

from codemoor.syntax.languages import PARSED_LANGUAGES

SAMPLES = sorted(file for file in (FIXTURES / "languages").iterdir() if file.suffix != ".expected")


def listing(project, path):
    (file,) = project.signatures(path).files
    assert file.problem is None
    return [
        f"{one.start_line}-{one.end_line} {one.kind} {one.symbol.removeprefix(f'{path}::')} | {one.signature}"
        for one in file.symbols
    ]


def expected(sample):
    return sample.with_suffix(".expected").read_text(encoding="utf-8").splitlines()


def test_every_language_has_a_fixture():
    assert [sample.stem for sample in SAMPLES] == list(PARSED_LANGUAGES)


def test_a_file_loads_no_other_language():
    probe = (
        "import sys; from codemoor.code.outline import outline_of; outline_of('a.go', 'package a'); "
        "print(*sorted(name for name in sys.modules if '.languages.' in name or name.startswith('tree_sitter_')))"
    )
    loaded = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stdout
    assert loaded.split() == ["codemoor.syntax.languages.go", "tree_sitter_go", "tree_sitter_go._binding"]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.stem)
def test_the_whole_symbol_list(sample, repo, project):
    repo.write(sample.name, sample.read_bytes())
    assert listing(project, sample.name) == expected(sample)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.stem)
def test_every_id_works_as_an_anchor(sample, repo, project):
    repo.write(sample.name, sample.read_bytes())
    listed = symbols(project)
    anchors = project.memorize("About all of them", anchors=listed).memory.anchors
    assert [(anchor.symbol, anchor.status) for anchor in anchors] == [(symbol, "active") for symbol in listed]


@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8-sig", "\n"), ("utf-8", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n"), ("utf-8", "\r")],
)
def test_source_as_people_save_it(encoding, line_end, repo, project):
    sample = FIXTURES / "languages" / "python.py"
    repo.write("A.PY", (sample.read_text() + "# café\n").replace("\n", line_end).encode(encoding))
    assert listing(project, "A.PY") == expected(sample)


def test_a_syntax_error_is_named_and_the_rest_is_kept(repo, project):
    repo.write("a.rs", "fn good() {}\n\nfn broken( {{{\n")
    (file,) = project.signatures("a.rs").files
    assert file.symbols[0].symbol == "a.rs::good"
    assert "syntax error near line 3" in file.problem
    assert project.status().syntax_errors == ["a.rs:3"]


def test_deep_nesting_crashes_nothing(repo, project):
    repo.write("deep.js", "function outer() {\n" + "if (a) {\n" * 5000 + "}\n" * 5001)
    repo.write("nested.js", "function f() {\n" * 5000 + "}\n" * 5000)
    assert symbols(project)[:2] == ["deep.js::outer", "nested.js::f"]
    assert project.memorize("It nests", anchors="outer").memory.status == "active"


@pytest.mark.parametrize(
    ("path", "text", "listed"),
    [
        ("Rakefile", "def build; end", "1-1 function build | def build"),
        ("pool.h", "namespace shop {\nclass Pool {};\n}", "2-2 class Pool | class Pool"),
        ("pool.h", "/* A class of pools. */\nint new(int class);", "2-2 prototype new | int new(int class)"),
    ],
)
def test_a_language_known_by_name_or_content(path, text, listed, repo, project):
    repo.write(f"lib/{path}", f"{text}\n")
    assert listing(project, f"lib/{path}") == [listed]


def test_names_as_each_language_writes_them(repo, project):
    repo.write("ring.h", "int ring_size(void);\n")
    repo.write("ring.c", "int ring_size(void) { return 1; }\n")
    repo.write("invoice.rb", "class Billing::Invoice\n  def valid?; end\nend\n")
    repo.write("cart.ex", "defmodule Shop.Cart do\n  def total(cart), do: 0\nend\n")
    repo.write("App/Models/User.php", "<?php\nnamespace App\\Models;\nclass User {}\n")
    meant = {
        "ring_size": "ring.c::ring_size",
        "Billing::Invoice#valid?": "invoice.rb::Billing::Invoice::valid?",
        "Shop.Cart.total": "cart.ex::Shop::Cart::total",
        "App\\Models\\User": "App/Models/User.php::User",
    }
    anchors = project.memorize("About all of them", anchors=list(meant)).memory.anchors
    assert [anchor.symbol for anchor in anchors] == list(meant.values())
