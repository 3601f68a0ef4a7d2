import pytest

import codemoor

CLIENT = """
import requests

def fetch(url):
    # requests.get(url) used to be slow
    return requests.get(url, timeout=5)

class Poller:
    def poll(self):
        for url in self.urls:
            print("fetch", fetch(url))
        return requests.post("é", json={})

    def fetch_all(self):
        return map(fetch, self.urls)
"""


@pytest.fixture(autouse=True)
def sources(repo):
    repo.write("src/client.py", CLIENT)
    repo.write("web/page.js", "function show(url) {\n  console.log(fetch(url));\n}\n")


def found(project, *pattern, **options):
    return [(hit.symbol or hit.path, hit.start_line) for hit in project.grep(*pattern, **options).hits]


def test_a_pattern_matches_code_and_not_comments(project):
    assert found(project, "requests.get($$$)") == [("src/client.py::fetch", 5)]


def test_the_language_is_inferred_or_given(project):
    both = [("src/client.py::Poller::poll", 10), ("web/page.js::show", 2)]
    assert found(project, "fetch($URL)") == both
    assert found(project, "fetch($URL)", language="JS") == found(project, "fetch($URL)", paths="web") == both[1:]


@pytest.mark.parametrize(
    ("file", "source", "pattern"),
    [
        ("a.go", "package p\nfunc f() {\n\tfmt.Println(x)\n}", "fmt.Println($A)"),
        ("a.go", "package p\nfunc f() {\n\tif err != nil { return err }\n}", "if err != nil { $$$ }"),
        ("a.go", "package p\n\nfunc f(a int) error { return nil }", "func $F($$$) error { $$$ }"),
        ("a.c", "void f() {\n  a();\n  free(p);\n}", "free($P)"),
        ("a.cpp", "void f() {\n  a();\n  delete p;\n}", "delete $P"),
        ("A.java", "class A {\n void f() {\n  log.warn(x);\n }\n}", "log.warn($$$)"),
        ("A.java", "class A {\n\n public void f() { g(); }\n}", "public void $F() { $$$ }"),
        ("A.java", "class A {\n void f() {\n  return;\n }\n}", "return;"),
        ("A.cs", "class A {\n void F() {\n  Log(x);\n }\n}", "Log($A)"),
        ("a.rs", "fn f() {\n  a();\n  b().unwrap();\n}", "$X.unwrap()"),
        ("a.rs", "\n\nfn f(a: u8) -> u8 { g(); 1 }", "fn $F($$$) -> u8 { $$$ }"),
        ("a.php", "<?php\n\nvar_dump($x);", "var_dump($A)"),
        ("a.rb", "\n\nputs(x)", "puts($A)"),
        ("a.kt", "fun f() {\n  a()\n  println(x)\n}\n", "println($A)"),
        ("a.swift", "func f() {\n  a()\n  print(x)\n}\n", "print($A)"),
        ("a.lua", "\n\nprint(x)", "print($A)"),
        ("a.sh", "\n\nrm -rf build", "rm -rf $A"),
        ("a.css", "a {\n\n  color: red;\n}", "color: $C;"),
        ("a.ts", "class A {\n\n  async run(a) { b() }\n}", "async run($$$) { $$$ }"),
        ("a.tsx", "\n\nconst a = <Button size={1} />;", "<Button $$$ />"),
        ("a.vue", "<p>é ref(0)</p>\n<script setup>\nconst a = ref(1)\n</script>", "ref($A)"),
        ("a.ts", "\n\nconst a = b as any;", "$X as any"),
        ("a.py", "\n\n@cache\ndef f(): ...", "@cache"),
        ("a.py", "try: a()\n\nexcept KeyError: pass", "except $E: pass"),
        ("a.py", "\n\ndef f(a):\n    return a", "def $F($$$): $$$"),
        ("a.py", "\n\nassert a", "assert_statement"),
    ],
)
def test_patterns_in_each_language(file, source, pattern, repo, project):
    repo.write(file, f"{source}\n".encode())
    assert [line for _, line in found(project, pattern, paths=file)] == [3]


def test_inside_has_and_constraints(project):
    assert found(project, "requests.$VERB($$$)", inside="class_definition") == [("src/client.py::Poller::poll", 11)]
    assert found(project, "function_definition", has="map($$$)") == [("src/client.py::Poller::fetch_all", 13)]
    assert found(project, "requests.$VERB($$$)", constraints="$VERB=^g") == [("src/client.py::fetch", 5)]


def test_a_rewrite_is_a_preview(repo):
    before = repo.read("src/client.py")
    result = repo.json("grep", "requests.$VERB($$$ARGS)", "--rewrite", "session.$VERB($$$ARGS)")
    assert [hit["rewrite"] for hit in result["hits"]] == ["session.get(url, timeout=5)", 'session.post("é", json={})']
    assert "no file was changed" in repo.text("grep", "print($$$A)", "--rewrite", "log($$$A)")
    assert repo.read("src/client.py") == before


def test_symbols_by_exact_name_owner_id_or_wildcard(project):
    poll = [("src/client.py::Poller::poll", 8)]
    for name in ("poll", "Poller.poll", "Poller::poll", "src/client.py::Poller::poll", "Poller.p*"):
        assert found(project, symbol=name) == poll
    assert [name for name, _ in found(project, symbol="fetch*")] == [
        "src/client.py::fetch",
        "src/client.py::Poller::fetch_all",
    ]
    assert found(project, symbol="fetc") == []


def test_references_leave_out_strings_comments_and_the_definition(project):
    uses = [("src/client.py::Poller::poll", 10), ("src/client.py::Poller::fetch_all", 14), ("web/page.js::show", 2)]
    assert found(project, references="fetch") == found(project, references="f*t*h") == uses
    assert [line for _, line in found(project, references="requests")] == [1, 5, 11]
    assert [line for _, line in found(project, references="json")] == [11]


def test_context_and_paging(project):
    first = project.grep(references="fetch", context=1, max_results=1)
    assert (first.total, first.next_offset, first.hits[0].snippet_line) == (3, 1, 9)
    assert len(first.hits[0].snippet.splitlines()) == 3
    assert found(project, references="fetch", offset=2) == [("web/page.js::show", 2)]


def test_many_files_give_the_same_through_workers(repo, project):
    for number in range(60):
        repo.write(f"many/m{number}.py", f"retry({number})\n")
    assert project.grep("retry($N)").total == project.grep(references="retry").total == 60


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(
            ({"pattern": pattern}, "is not valid in javascript, python")
            for pattern in ("fetch(", "def (:", "a b c )", "if {")
        ),
        ({"pattern": "fetch($A)", "inside": "class ("}, "inside 'class \\(' is not valid"),
        ({"pattern": "x", "language": "cobol"}, "Use one of: .*python"),
        ({"pattern": "x", "language": "markdown"}, "Patterns work in"),
        ({"pattern": "f($A)", "constraints": "$B=x"}, "captures one node"),
        ({"pattern": "f($A)", "constraints": "$A=("}, "regex .* is not valid"),
        ({"pattern": "f($A)", "rewrite": "g($B)"}, "does not capture"),
        ({"pattern": "f()", "symbol": "f"}, "exactly one"),
        ({}, "exactly one"),
        ({"symbol": "f", "inside": "g"}, "with pattern alone"),
        ({"references": "*"}, "needs a name"),
        ({"pattern": "f()", "paths": "nowhere"}, "No file matches"),
    ],
)
def test_a_malformed_search_is_an_error_and_not_an_empty_result(options, message, repo, project):
    repo.write("ci.yaml", "a: b\n")
    with pytest.raises(codemoor.InputError, match=message):
        project.grep(**options)


def test_a_declaration_that_misses_for_a_part_left_out_gets_a_hint(repo, project):
    repo.write("typed.py", "def width(text: str) -> int:\n    return len(text)\n")
    assert "such as a return type" in project.grep("def width($$$): $$$").warnings[0]
    assert project.grep("def width($$$) -> $R: $$$").warnings == project.grep("absent($$$)").warnings == []
