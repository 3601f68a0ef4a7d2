"""Python's edges."""

import pytest
from graph_support import callees, edges, write_all
from support import Folder

import codemoor

LEDGER = """
    class Entry:
        def post(self): ...
    class Ledger:
        last: "Entry | None"
        def __init__(self):
            self.first = Entry()
        def open(self) -> Entry: ...
        def guess(self):
            return Entry()
        @property
        def top(self) -> Entry: ...
        @classmethod
        def load(cls):
            return cls()
        def __enter__(self):
            return self
    class Decoy:
        def post(self): ...
    def settle(): ...
    shared = Ledger()
"""


@pytest.mark.parametrize(
    "body",
    [
        "Entry().post()",
        "entry = None; entry = Entry(); entry.post()",
        "kept = Ledger(); kept = kept.load(); kept.first.post()",
        "books.open().post()",
        "books.guess().post()",
        "books.first.post()",
        "books.last.post()",
        "books.top.post()",
        "Ledger.load().first.post()",
        "shared.first.post()",
        "[one.post() for one in many]",
        "by_name['x'].post()",
        "by_name.get('x').post()",
        "with Ledger() as held: held.first.post()",
    ],
)
def test_evident_types(body, repo, project):
    repo.write("ledger.py", LEDGER)
    signature = "def use(books: Optional[Ledger], many: list[Entry], by_name: dict[str, 'Entry']):"
    repo.write("use.py", f"from ledger import *\n{signature}\n    {body}\n")
    assert {one for one in callees(project, "use") if "post" in one} == {"ledger.py::Entry::post"}


@pytest.mark.parametrize(
    "code",
    [
        "def use(thing): thing.post()",
        "def use(settle): settle()",
        "def use():\n    settle = pick()\n    settle()",
        "def use(jobs): [settle() for settle in jobs]",
        "def use(jobs): return lambda settle: settle()",
        "def use():\n    from elsewhere import settle\n    settle()",
        "def use(job):\n    match job:\n        case [settle]: settle()",
        "def use(): 'settle()'  # settle()",
    ],
)
def test_a_shared_name_makes_no_edge(code, repo, project):
    write_all(repo, {"ledger.py": LEDGER, "use.py": f"from ledger import settle\n{code}\n"})
    assert callees(project, "use") == set()


def test_a_star_import_takes_what_all_lists(repo, project):
    repo.write("old.py", "def pay(): ...\n")
    repo.write("use.py", "from old import *\nfrom new import *\ndef use(): pay(); _fee()\n")
    for listed, expected in [
        ("", {"new.py::pay"}),
        ("__all__ = []", {"old.py::pay"}),
        ("__all__ = ('_fee',)", {"old.py::pay", "new.py::_fee"}),
        ("__all__ = ['_fee']\n__all__ += ['pay']", {"new.py::pay", "new.py::_fee"}),
        ("__all__ = []\n__all__.append('pay')", {"new.py::pay"}),
    ]:
        repo.write("new.py", f"{listed}\ndef pay(): ...\ndef _fee(): ...\n")
        assert callees(project, "use") == expected


def test_a_name_with_several_values_is_likely(repo, project):
    repo.write("ledger.py", LEDGER)
    repo.write("use.py", "import ledger\ndef use(x):\n    (ledger.Entry() if x else ledger.Decoy()).post()\n")
    assert {"ledger.py::Entry::post?", "ledger.py::Decoy::post?"} < callees(project, "use")


def test_inheritance_follows_the_method_resolution_order(repo, project):
    code = """
        def run(): ...
        class Base:
            def run(self): ...
        class Left(Base): ...
        class Right(Base):
            def run(self):
                super().run()
        class Both(Left, Right):
            def start(self):
                self.run()
                run()
    """
    repo.write("a.py", code)
    assert edges(project, "calls") == {
        "a.py::Right::run -> a.py::Base::run",
        "a.py::Both::start -> a.py::Right::run",
        "a.py::Both::start -> a.py::run",
    }
    assert edges(project, "extends") == {
        "a.py::Left -> a.py::Base",
        "a.py::Right -> a.py::Base",
        "a.py::Both -> a.py::Left",
        "a.py::Both -> a.py::Right",
        "a.py::Right::run -> a.py::Base::run",
    }


def test_imports_cross_source_roots(repo, project):
    app = """
        import json, billing.tax
        from billing import charge as pay, tax
        from tools.text import slug
        from . import local
        def main():
            pay(), billing.tax.rate(), tax.rate(), slug(), local.near(), json.dumps()
    """
    files = {
        "libs/billing/src/billing/__init__.py": "from .charge import charge\n",
        "libs/billing/src/billing/charge.py": "def charge(): ...\n",
        "libs/billing/src/billing/tax.py": "def rate(): ...\n",
        "libs/tools/pyproject.toml": "",
        "libs/tools/tools/text.py": "def slug(): ...\n",
        "libs/odd/json/__init__.py": "def dumps(): ...\n",
        "services/shop/shop/__init__.py": "",
        "services/shop/shop/local.py": "def near(): ...\n",
        "services/shop/shop/app.py": app,
    }
    write_all(repo, files)
    assert callees(project, "main") == {
        "libs/billing/src/billing/charge.py::charge",
        "libs/billing/src/billing/tax.py::rate",
        "libs/tools/tools/text.py::slug",
        "services/shop/shop/local.py::near",
    }
    assert {edge.partition(" -> ")[2] for edge in edges(project, "imports") if edge.startswith("services")} == {
        "libs/billing/src/billing/__init__.py",
        "libs/billing/src/billing/charge.py::charge",
        "libs/billing/src/billing/tax.py",
        "libs/tools/tools/text.py",
        "libs/tools/tools/text.py::slug",
        "services/shop/shop/local.py",
    }


def test_the_root_may_be_the_package(tmp_path):
    folder = Folder(tmp_path / "shop")
    use = "from shop.http import get\nimport http\ndef use(): get(), http.post()\n"
    write_all(folder, {"__init__.py": "", "http.py": "def get(): ...\ndef post(): ...\n", "use.py": use})
    with codemoor.open(folder.root) as project:
        assert edges(project, "calls") == {"use.py::use -> http.py::get"}


def test_a_route_calls_its_handler(repo, project):
    app = "from flask import Flask\napp = Flask(__name__)\n@app.post('/charges')\ndef charge(): ...\n"
    urls = "from django.urls import path\nimport views\nurlpatterns = [path('home/', views.home)]\n"
    write_all(repo, {"app.py": app, "urls.py": urls, "views.py": "def home(request): ...\n"})
    assert edges(project, "calls") == {
        "app.py::POST /charges -> app.py::charge",
        "urls.py::ANY /home/ -> views.py::home",
    }
