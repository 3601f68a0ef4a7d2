"""`impact` lists the places that write a name without an edge, and none that is known to mean something else."""

import pytest
from graph_support import write_all


@pytest.fixture
def possible(project):
    def ask(node):
        uses = project.graph("impact", node_id=node, max_depth=1).possible_uses
        return {use.source: (use.form, *use.lines) for use in uses}

    return ask


def test_strings_templates_settings_and_broken_files(repo, possible):
    files = {
        "shop/tasks.py": "def sweep():\n    sweep()\nclass Cart:\n    def total(self): ...\n",
        "shop/settings.py": "JOBS = ['shop.tasks.sweep']\ndef pick(cart):\n    return getattr(cart, 'total')\n",
        "shop/loose.py": "def show(cart):\n    return cart.total\n",
        "shop/broken.py": "def run(:\n    ) jobs.sweep(]\n",
        "cart.html": "{# total #}\n<!-- total\n-->\n<b>Order # {{ cart.total }}</b>\n",
        "pyproject.toml": "\ufeff# sweep\r\n[project.scripts]\r\ntidy = 'shop.tasks:sweep'\r\n",
        "README.md": "Call `sweep`.\n",
    }
    write_all(repo, files)
    swept = possible("sweep")
    assert swept.pop("pyproject.toml") == ("string", 3) and swept.pop("shop/settings.py::JOBS") == ("string", 1)
    assert [source.partition("::")[0] for source in swept] == ["shop/broken.py"]
    assert possible("Cart.total") == {
        "shop/loose.py::show": ("member", 2),
        "shop/settings.py::pick": ("string", 3),
        "cart.html": ("string", 4),
    }
    assert possible("Cart") == possible("Cart.total")


def test_what_means_something_else_is_no_use(repo, possible):
    files = {
        "text.py": "def join(): ...\nclass Bag:\n    def filter(self): ...\n",
        "other.py": '''
            from os.path import join
            class Query:
                def filter(self): ...
            def run(query: Query):
                """Calls join."""
                query.filter()  # join
                return join("a"), "".join([]), filter(None, []), dict(join=1)
            def local(join):
                return join()
        ''',
        "lib.js": "function spare() {}\nmodule.exports = { spare }\n",
        "twin.py": "def join(): ...\n",
        "user.py": "from twin import (\n    join,\n)\nhandlers = [join]\n",
    }
    write_all(repo, files)
    assert possible("text.py::join") == possible("Bag.filter") == possible("spare") == {}
    assert repo.text("graph", "impact", "--node-id", "text.py::join").startswith("No use of text.py::join was found")


def test_a_resolved_use_hides_no_other_on_its_line(repo, possible):
    classes = "".join(f"class {name}:\n    def size(self): ...\n" for name in ("Box", "Bag"))
    repo.write("a.py", classes + "def both(box: Box, other):\n    return box.size, other.size\n")
    assert possible("Bag.size") == {"a.py::both": ("member", 6)}


def test_unresolved_aliases_components_and_fixtures(repo, possible):
    files = {
        "src/money.ts": "export function rounded() {}\n",
        "src/pay.ts": "import { rounded as round } from '@/money'\nexport function pay() {\n  round()\n}\n",
        "src/ShelfList.vue": "<template><p/></template>\n",
        "src/Page.vue": "<template>\n<shelf-list @click='save'/>\n</template>\n<script>\nfunction save() {}\n</script>",
        "tests/conftest.py": "def ledger(): ...\n",
        "tests/test_a.py": "def test_posts(ledger): ...\n",
    }
    write_all(repo, files)
    assert possible("rounded") == {"src/pay.ts": ("name", 1), "src/pay.ts::pay": ("name", 3)}
    assert possible("src/ShelfList.vue") == possible("save") == {"src/Page.vue": ("string", 2)}
    assert possible("ledger") == {"tests/test_a.py::test_posts": ("name", 1)}


def test_ruby_constructors_overrides_symbols_and_views(repo, possible):
    files = {
        "cart.rb": "class Cart\n  def initialize; end\n  def empty?; end\n  def total; end\nend\n",
        "gift.rb": "class Gift < Cart\n  before :empty?\n  def total; end\nend\n",
        "card.rb": "class Card < Gift\n  def total; end\nend\n",
        "shop.rb": "def open\n  Cart.new.empty\nend\ndef sum\n  total = 1\n  total\nend\n",
        "show.html.erb": "<%# total %>\n<%= @cart.total unless @cart.empty? %>\n",
    }
    write_all(repo, files)
    assert possible("Cart#initialize") == {"gift.rb::Gift": ("name", 1), "shop.rb::open": ("name", 2)}
    assert possible("Cart#empty?") == {"gift.rb::Gift": ("string", 2), "show.html.erb": ("string", 2)}
    assert possible("Cart#total") == {
        "gift.rb::Gift::total": ("definition", 3),
        "card.rb::Card::total": ("definition", 2),
        "show.html.erb": ("string", 2),
    }


def test_what_is_called_under_another_name(repo, possible):
    files = {
        "a.kt": "class Sum {\n  operator fun plus(o: Int) = o\n}\nfun String.shout() = 1\n",
        "b.kt": "import a.shout as yell\nfun loud(s: String) = s.yell()\nfun add(s: Sum) = s + 1\n",
        "a.rb": "class Job\n  def initialize; end\n  def self.build; new; end\n  def at; Time.new; end\nend\n",
        "a.py": "class Row:\n    def __len__(self): ...\ndef size(row): return row.__len__()\n",
        "a.ipynb": '{"source": "import a\\nshout()"}',
    }
    write_all(repo, files)
    assert possible("shout") == {"b.kt": ("name", 1), "b.kt::loud": ("name", 2), "a.ipynb": ("text", 1)}
    assert possible("Row.__len__") == {"a.py::size": ("member", 3)}
    assert possible("Sum.plus") == {"b.kt::add": ("name", 3)}
    assert possible("Job#initialize") == {"a.rb::Job::build": ("name", 3)}


@pytest.mark.parametrize(("suffix", "extends"), [("java", "extends"), ("cs", ":")])
def test_a_bare_name_may_be_an_inherited_method(repo, possible, suffix, extends):
    repo.write(f"A.{suffix}", "class A { void run() {} }")
    methods = "void go() { run(); }\nint other(int run) { return run; }"
    repo.write(f"B.{suffix}", f"class B {extends} A.Generated {{\n{methods}\n}}")
    assert possible("A.run") == {f"B.{suffix}::B::go": ("name", 2)}


LANGUAGES = {
    "a.c": "int NAME() { return 1; }\nint user() { return NAME(); }\nint other(int NAME) { return NAME; } // NAME\n",
    "a.cpp": "int NAME() { return 1; }\nint user() { return NAME(); }\nint other() { int NAME = 1; return NAME; }\n",
    "a.ex": "def NAME, do: 1\ndef user, do: NAME()\n# NAME\n",
    "a.hs": "NAME = 1\nuser = NAME\nother NAME = NAME -- NAME\n",
    "a.kt": "fun NAME() = 1\nfun user() = NAME()\nfun other(): Int { val NAME = 1; return NAME }\n",
    "a.lua": "function NAME() end\nfunction user() NAME() end\nfunction other() local NAME = 1 return NAME end\n",
    "a.php": "<?php function NAME() {}\nfunction user() { NAME(); }\nfunction other($NAME) { return $NAME; }\n",
    "a.rb": "def NAME; end\ndef user; x = NAME; end\ndef other(NAME); NAME; end\n",
    "a.scala": "def NAME = 1\ndef user = NAME\ndef other(NAME: Int) = NAME\n",
    "a.sh": "NAME() { :; }\nuser() { NAME; }\n# NAME\n",
    "a.sql": "CREATE TABLE NAME (a int);\nCREATE VIEW user AS SELECT a FROM NAME;\n-- NAME\n",
    "a.swift": "func NAME() {}\nfunc user() { NAME() }\nfunc other() { let NAME = 1; print(NAME) }\n",
    "a.zig": "fn NAME() void {}\nfn user() void { NAME(); }\n// NAME\n",
}


def test_every_language_without_resolved_calls(repo, possible):
    write_all(repo, {path: code.replace("NAME", f"tax_{path[2:]}") for path, code in LANGUAGES.items()})
    for path in LANGUAGES:
        assert possible(f"{path}::tax_{path[2:]}") == {f"{path}::user": ("name", 2)}


def test_a_common_name_is_short_as_text_and_whole_through_paging(repo, project):
    repo.write("a.py", "def save(): ...\ndef direct(): save()\n")
    repo.write("b.py", "".join(f"def user_{n}(x): x.save()\n" for n in range(600)))
    repo.write("z.py", "import a\ndef near(x): x.save()\n")
    text = repo.text("graph", "impact", "--node-id", "save")
    assert "1 node, and has 601 possible uses" in text and "first:\n  z.py::near  line 2\n" in text
    assert len(text) < 1_000 and text.endswith("::user_18  line 19\nFor more, ask again with --offset 21.\n")
    assert "first:\n  b.py::user_19 " in repo.text("graph", "impact", "--node-id", "save", "--offset", "21")
    first = project.graph("impact", node_id="save")
    last = project.graph("impact", node_id="save", offset=first.next_offset)
    assert len({use.source for use in first.possible_uses + last.possible_uses}) == first.possible_total == 601
    assert last.next_offset is None
