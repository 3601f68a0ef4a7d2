"""Settings, scripts, targets, fields and variants as anchors."""

import pytest
from support import note_file

from codemoor.syntax.keys import keys_of

FILES = {
    "package.json": """{
  // Pinned for the native addon.
  "engines": {"node": "22.11"},
  "scripts": {
    "build": "tsc -p .",
    "test:e2e": "playwright test",
  },
  "dependencies": {"date-fns": "^3.6.0"}
}
""",
    "pyproject.toml": '[tool.ruff]\nselect = [\n  "E",\n]\nline-length = 100\n\n[[hooks]]\nname = "fmt"\nwait = 5\n',
    "setup.cfg": "[flake8]\nignore =\n    E1\n    W2\nmax-complexity = 9\n",
    "app.properties": "server.port: 8080\nserver.url=http://a\n",
    "ci.yml": "base: &base\n  retries: 3\njobs:\n  unit:\n    <<: *base\n    env:\n    - name: TZ\n      value: UTC\n",
    "Makefile": "GO := 1.22\n.PHONY: lint\nlint: deps ## Check\n\truff check \\\n\t  src\n\nsure:\n\ttrue\n",
    "db/schema.prisma": "model User {\n  id Int @id\n  email String @unique\n}\n\nenum Role {\n  ADMIN\n}\n",
    "api.graphql": 'type Query { "All" orders(first: Int = 10): [Order!]! me: User }\n',
    "api.proto": 'syntax = "proto3";\nmessage Ping {\n  oneof body { string text = 1; }\n}\n',
    "src/color.rs": "enum Color {\n    Red = 1,\n    Green,\n}\n",
    "src/shop.py": "class Cart:\n    limit: int = 5\n    check(limit)\n\n    def add(x):\n        pass\n\n\nsetup(1)\n",
    "locales/en.json": '{"cart_empty": "Nothing here"}\n',
    "package-lock.json": '{"lockfileVersion": 3}\n',
    "tests/fixtures/user.json": '{"first_name": "A"}\n',
    "tests/helpers.py": "def make_cart(): ...\ndef limit(): ...\n",
}


@pytest.fixture
def files(repo):
    for path, text in FILES.items():
        repo.write(path, text)
    repo.commit("Start")


def refs(memory):
    return [anchor.ref for anchor in memory.anchors]


def state(project, note):
    return project.show(note.id).anchors[0]


def test_each_spelling_binds_and_only_its_value_changes_it(files, repo, project):
    cases = [
        ("package.json:engines.node", "package.json::engines.node", "22.11", "24"),
        ("package.json#/scripts/build", "package.json::scripts.build", "tsc -p", "tsc -b"),
        ("scripts.test:e2e", "package.json::scripts.test:e2e", "playwright", "cypress"),
        ("pyproject.toml::line-length", "pyproject.toml::tool.ruff.line-length", "100", "120"),
        ("hooks[0].wait", "pyproject.toml::hooks.fmt.wait", "wait = 5", "wait = 6"),
        ("setup.cfg:ignore", "setup.cfg::flake8.ignore", "W2", "W3"),
        ("server.port", "app.properties::server.port", "8080", "80"),
        ("ci.yml::unit.retries", "ci.yml::jobs.unit.retries", "3", "4"),
        ("Makefile:lint", "Makefile::lint", "src", "lib"),
        ("User.email", "db/schema.prisma::User::email", " @unique", "?"),
        ("Query.orders", "api.graphql::Query::orders", "10", "20"),
        ("Ping.text", "api.proto::Ping::text", "= 1", "= 2"),
        ("Color::Red", "src/color.rs::Color::Red", "= 1", "= 2"),
        ("src/shop.py:2", "src/shop.py::Cart::limit", "= 5", "= 6"),
    ]
    note = project.memorize("A note", anchors=[written for written, *_ in cases]).memory
    assert refs(note) == [ref for _, ref, *_ in cases]
    assert not any(value in note_file(note.id).read_text() for value in ("playwright", "tsc -p", "@unique"))
    for count, (_, ref, old, new) in enumerate(cases, 1):
        repo.replace(ref.partition("::")[0], old, new)
        states = project.show(note.id).anchors
        assert [one.status for one in states] == ["changed"] * count + ["active"] * (len(cases) - count)
    assert '+"engines": {"node": "24"},' in states[0].diff
    project.verify([note.id], confirm=True)
    assert {one.status for one in project.show(note.id).anchors} == {"active"}


def test_what_the_text_binds(files, project):
    for content, bound in {
        "Run `npm run build`, pnpm test:e2e and make lint": ["scripts.build", "scripts.test:e2e"],
        "Run make lint first, and make sure that it passes": ["lint"],
        "tool.ruff.line-length and `max-complexity = 9` agree": ["tool.ruff.line-length", "flake8.max-complexity"],
        "User.email is unique, `Role.ADMIN` is rare, Color::Green too": ["User::email", "Role::ADMIN", "Color::Green"],
        "`node` in package.json is pinned": ["engines.node"],
        "`wait` is 5 seconds, and `date-fns` is at 3.6.0": ["hooks.fmt.wait", "dependencies.date-fns"],
        "See `package.json:engines.node`": ["engines.node"],
        "`Green` is the default, in a `.port` too": ["Color::Green"],
        "make_cart() gives an empty one": ["make_cart"],
        "`wait` for `date-fns`, cart_empty, lockfileVersion, first_name and the `limit`": [],
    }.items():
        assert [ref.partition("::")[2] for ref in refs(project.memorize(content).memory)] == bound, content


def test_a_script_follows_the_text(files, project):
    note = project.memorize("Run `npm run build` to build").memory
    project.edit(note.id, content="Run `make lint` to build")
    assert refs(project.show(note.id)) == ["Makefile::lint"]


def test_a_line_outside_any_function_binds_that_line(files, repo, project):
    note = project.memorize("A note", anchors=[f"src/shop.py:{lines}" for lines in (3, 9, "2-3", 1, 6)]).memory
    assert refs(note) == [f"src/shop.py:{part}" for part in (3, 9, "2-3", ":Cart", ":Cart::add")]
    repo.replace("src/shop.py", "= 5", "= 6")
    assert [one.status == "active" for one in project.show(note.id).anchors] == [True, True, False, False, True]


def test_a_key_is_followed_and_goes_stale(files, repo, project):
    anchors = ("jobs.unit.retries", "tool.ruff.line-length", "Cart.limit", "scripts.build", "server.port")
    notes = [project.memorize(f"Note {number}", anchors=anchor).memory for number, anchor in enumerate(anchors)]
    repo.git("mv", "ci.yml", "build.yml")
    repo.replace("build.yml", "retries: 3", "retries: 4")
    repo.replace("pyproject.toml", "line-length = 100\n", "")
    repo.write("ruff.toml", "line-length = 100\n")
    repo.replace("src/shop.py", "Cart", "Basket")
    repo.replace("package.json", '"build"', '"compile"')
    repo.write("app.properties", "<<<<<<< HEAD\nserver.port=1\n=======\nserver.port=2\n>>>>>>> other\n")
    assert [(one.status, one.symbol) for one in (state(project, note) for note in notes)] == [
        ("changed", "build.yml::jobs.unit.retries"),
        ("moved", "ruff.toml::line-length"),
        ("moved", "src/shop.py::Basket::limit"),
        ("stale", None),
        ("unknown", None),
    ]


def test_a_setting_keeps_its_note_in_another_format_or_position(repo, project):
    repo.write("setup.cfg", "[tool:pytest]\ntimeout = 30\n[db]\npool_size = 5\nport = 1\n")
    repo.write("ci.yml", "steps:\n- run: test\n- with: {node: 22}\n")
    repo.commit("Start")
    note = project.memorize("A note", anchors=["timeout", "pool_size", "db.port", "with.node", "ci.yml::run"]).memory
    repo.write("setup.cfg", "")
    repo.write("pyproject.toml", "[tool.pytest.ini_options]\ntimeout = 30\n[sql]\npool-size = 5\n[web]\nport = 1\n")
    repo.write("ci.yml", "steps:\n- run: lint\n- run: test\n- with: {node: 24}\n")
    assert [one.status for one in project.show(note.id).anchors] == ["moved", "moved", "stale", "changed", "active"]


def test_an_ambiguous_key_names_its_candidates(files, project):
    (anchor,) = project.memorize("A note", anchors="ci.yml::retries").memory.anchors
    assert anchor.candidates == ["ci.yml::base.retries", "ci.yml::jobs.unit.retries"]


@pytest.mark.parametrize(
    ("path", "text", "reformatted"),
    [
        ("a.json", '{"a": {"b": [1, "é"], "c": 1.0}}', '{\r\n /* x */ a: {\'c\': 1, "b": [1, "\\u00e9",]}}'),
        ("a.yml", "a: {b: [1, x], c: yes}", "---\na:  # x\n  c: true\n  b:\n  - 1\n  - 'x'\n"),
        ("a.toml", "a = {b = [1, 'x'], c = 2}", '[a] # x\nc=2\nb = [\n 1, # y\n "x",\n]\n'),
        ("tox.ini", "[a]\nb = 1, x\nc = 2", "; x\n[a]\nc: 2\nb =\n  1,\n  # y\n  x\n"),
        ("Makefile", "a: b\n\tgo vet ./...\n", "# x\na:  b ## y\n\n\t# z\n\t@# w\n\tgo vet \\\n\t  ./...\n\n# v\n"),
        ("a.prisma", "model A {\n b Int @id\n c Int\n}", "model A {\n  /// x\n  c   Int\n  b   Int   @id // y\n}"),
    ],
)
def test_layout_order_and_comments_are_no_change(path, text, reformatted):
    before, after = ({key.local_id: key.hash for key in keys_of(path, one).keys} for one in (text, reformatted))
    assert before and before == after


@pytest.mark.parametrize(
    ("path", "code", "members"),
    [
        ("a.py", "class C(Enum):\n a = 1\n def __init__(self):\n  self.b = 1\n  x = 2", "C::a C::b"),
        ("a.ts", "enum C {A, B = 1}\ninterface I {a: 1}\nclass K {@Id() x = 1}", "C::A C::B I::a K::x"),
        ("a.js", "export const C = Object.freeze({A: 1})\nclass K {x = 1; f() {const o = {y: 1}}}", "C::A K::x"),
        ("a.go", "package a\ntype U struct {\n A, B int\n}\n", "U::A U::B"),
        ("a.rs", "enum C {A, B {x: u8}} struct S {a: u8}", "C::A C::B C::B::x S::a"),
        ("a.java", "enum C {A(1)} class K {int a; static final int B = 1;} record R(int x) {}", "C::A K::a R::x"),
        ("a.cs", "enum C {A} class K {int a;} record R(int X);", "C::A K::a R::X"),
        ("a.kt", "enum class C {A}\nclass K(val a: Int) {\n var b = 2\n}\n", "C::A K::a K::b"),
        ("a.swift", "enum C {case a, b}\nstruct K {var a = 1}", "C::a C::b K::a"),
        ("a.c", "typedef enum {A} C; struct K {char *b;};", "C::A K::b"),
        ("a.cpp", "enum class C {A}; struct K {int a = 1; void f();};", "C::A K::a"),
        ("a.php", "<?php enum C {case A;} class K {public $a; function __construct(public $b) {}}", "C::A K::a K::b"),
        ("a.scala", "enum C {case A}\ncase class K(a: Int)", "C::A K::a"),
        ("a.rb", "class U\n attr_reader :a, :b\n has_many :posts\nend", "U::a U::b U::posts"),
        ("schema.rb", 'create_table "users" do |t|\n t.string "email"\n t.index ["email"]\nend', "users::email"),
        ("a.sql", "create table users (email text);", "users::email"),
        ("a.zig", "const C = enum {a}; const S = struct {x: u8};", "C::a S::x"),
        ("a.hs", "data C = Red | P {x :: Int}\n", "C::P C::Red C::x"),
        ("a.ex", "defmodule U do\n defstruct [:a, b: 1]\nend", "U::a U::b"),
    ],
)
def test_the_members_of_each_language(path, code, members):
    assert sorted(key.local_id for key in keys_of(path, code).keys) == members.split()


def test_yaml_that_expands_without_end_has_no_keys():
    levels = "".join(f"l{level + 1}: &l{level + 1} [{f'*l{level}, ' * 9}]\n" for level in range(12))
    assert [keys_of("a.yml", text).errors for text in ("l0: &l0 x\n" + levels, "[" * 5_000)] == [1, 1]
