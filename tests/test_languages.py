"""Each language's fixture has its whole symbol list beside it, in a file that ends in `.expected`."""

import pytest
from support import FIXTURES, symbols

from codemoor.syntax.languages import LANGUAGES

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
    assert [sample.stem for sample in SAMPLES] == [language.name for language in LANGUAGES]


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
    repo.write(
        "deep.js",
        "function outer() {\n" + "if (a) {\n" * 5000 + "}\n" * 5001 + "function f() {\n" * 5000 + "}\n" * 5000,
    )
    assert symbols(project)[0] == "deep.js::outer"
    assert project.memorize("It nests", anchors="outer").memory.status == "active"
