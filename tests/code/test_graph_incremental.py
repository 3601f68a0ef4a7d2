"""After any edits, the graph that was kept up equals one made from nothing."""

import random
import shutil

import pytest
from graph_support import write_all
from support import symbols

import codemoor

# Each file's versions. None deletes it.
VERSIONS = {
    "python": {
        "lib/__init__.py": ["from .a import *", "from .b import make", "from .a import make", "", None],
        "lib/a.py": [
            "class Base:\n def run(self): ...\ndef make(): return Base()",
            "class Base: ...\ndef make() -> Base: ...",
            "from .b import Base, make",
            None,
        ],
        "lib/b.py": [
            "class Base:\n def run(self): ...\ndef make():\n one = Base()\n return one",
            "class Base:\n @property\n def run(self): ...\ndef make():\n one = Base()\n return one",
            "class Base:\n def run(self): ...\ndef make():\n one = other()\n return one",
            None,
        ],
        "lib.py": ["def make(): ...", None],
        "use.py": ["import lib\nfrom lib.a import Base\nclass Sub(Base):\n def run(self): lib.make().run()"],
    },
    "references": {
        "deps.py": ["def a(): ...\ndef b(): ...", "a = b = 1", "class a:\n @property\n def b(self): ...", None],
        "main.py": [
            "import deps, api\napp = FastAPI(dependencies=[deps.a])\napp.include_router(api.r)",
            "import deps, api\napp = FastAPI()\napp.include_router(api.r, dependencies=[deps.b])",
            "import deps, api\nother = APIRouter()\napp = FastAPI(dependencies=[deps.a])",
            None,
        ],
        "routers.py": ["import deps\nr = APIRouter(dependencies=[deps.b])", "r = APIRouter()", "r = 1"],
        "api.py": ["import deps\nfrom routers import r\n@r.get('/')\ndef get(one: deps.a): one.b, deps.b()"],
    },
    "typescript": {
        "tsconfig.json": [f'{{"compilerOptions": {{"paths": {{"@x": ["./{to}"]}}}}}}' for to in ("a", "b", "index")],
        "index.ts": ["export * from './a'", "export * from './b'", "export { f } from './a'", None],
        "a.ts": ["export function f() {}", "function f() {}", "export const f = () => new C()\nclass C { m() {} }"],
        "b.ts": ["export { f } from './a'", "export class f { m() {} }", None],
        "use.ts": ["import { f } from '@x'\nfunction use() { f().m() }"],
    },
    "go": {
        "go.mod": ["module x.io/m", "module x.io/n"],
        "p/a.go": ["package p\ntype T struct{}\nfunc New() T {}", "package q\ntype T struct{}\nfunc New() *T {}"],
        "p/b.go": ["package p\nfunc (t T) M() { New() }", "package q\nfunc (t T) M(n int) {}", "package p", None],
        "i.go": ["package main\ntype I interface { M() }", "package main\ntype I interface { M(); N() }", None],
        "use.go": ['package main\nimport "x.io/m/p"\nfunc use() { p.New().M(); q.New() }'],
    },
    "rust": {
        "src/lib.rs": ["mod a; mod b; mod c; pub use a::T;", "mod a; mod c; pub use a::*;", "mod c; pub struct T;"],
        "src/a.rs": ["pub struct T; impl T { fn m(&self) {} }", "pub struct T;", None],
        "src/b.rs": ["impl crate::T { fn m(&self) {} }", "struct T; impl T { fn m(&self) {} }", None],
        "src/c.rs": ["fn go(t: super::T) { t.m() }"],
    },
    "java": {
        "A.java": ["package p; class A { void m() {} }", "package q; class A { void m() {} }", "package p; class A {}"],
        "B.java": ["package p; class B extends A {}", "package p; class B { void m() {} }", None],
        "C.java": ["package p; class C { void go(B b) { b.m(); } }"],
    },
}


def whole_graph(project):
    nodes = [*(file.path for file in project.signatures("**").files), *symbols(project)]
    return [project.graph("get-relationships", node_id=node) for node in nodes]


@pytest.mark.parametrize("language", VERSIONS)
def test_the_incremental_graph_equals_a_clean_one(language, repo, tmp_path, monkeypatch):
    versions, chance, seen = VERSIONS[language], random.Random(7), set()
    write_all(repo, {path: texts[0] for path, texts in versions.items()})
    for _ in range(5):
        # Each round starts from what the one before left in the cache.
        with codemoor.open(repo.root) as kept:
            for _ in range(6):
                for path in chance.sample(sorted(versions), chance.randint(1, 2)):
                    if (text := chance.choice(versions[path])) is None:
                        (repo.root / path).unlink(missing_ok=True)
                    else:
                        repo.write(path, text + "\n")
                with monkeypatch.context() as patch:
                    patch.setenv("CODEMOOR_HOME", str(tmp_path / "clean"))
                    with codemoor.open(repo.root) as clean:
                        expected = whole_graph(clean)
                shutil.rmtree(tmp_path / "clean")
                assert whole_graph(kept) == expected
                seen.add(tuple(edge.target for one in expected for edge in one.edges if edge.type != "contains"))
    assert len(seen) > 2


def test_an_edit_links_again_only_the_files_that_read_it(repo):
    repo.write("util.py", "def helper(): ...\ndef other(): ...\n")
    for number in range(150):
        repo.write(f"m{number}.py", "import util\ndef use(): util.helper()\n")
    stages = []
    with codemoor.open(repo.root, progress=lambda stage, *_: stages.append(stage)) as project:
        project.graph("overview")
        assert "Linking" in stages
        stages.clear()
        repo.write("util.py", "\n\ndef helper(): renamed()\ndef renamed(): ...\n")
        assert project.graph("impact", node_id="renamed").total == 151
        assert "Linking" not in stages
