"""The graph's operations, through the front ends."""

import json
from textwrap import dedent

import pytest
from graph_support import callees, edges, write_all
from support import RawServer, agent_in, stored_bytes

import codemoor

SHOP = {
    "core/money.py": "def rounded(amount):\n    return round(amount)\n",
    "core/gateway.py": """
        from core.money import rounded
        class Gateway:
            def charge(self): ...
        class Card(Gateway):
            def __init__(self): ...
            def charge(self):
                return rounded(1)
    """,
    "web/checkout.py": """
        from core.gateway import Card, Gateway
        def pay(gateway: Gateway):
            gateway.charge()
        def checkout(cart):
            pay(Card())
            cart.rounded()
    """,
}


@pytest.fixture
def shop(repo):
    write_all(repo, SHOP)
    return repo


def test_relationships_give_lines_and_what_is_unresolved(shop):
    expected = """\
        core/money.py::rounded  function, lines 1-2  def rounded(amount)
        3 edges. Lines are those of the use.
        Unresolved: 2 calls without an edge.
          May be its callers, going by the name alone: web/checkout.py::checkout line 6
          Its own, into libraries or to what is not evident: round
        Called by:
          core/gateway.py::Card::charge  line 7
        Imported by:
          core/gateway.py  line 1
        Contained in:
          core/money.py
    """
    assert shop.text("graph", "get-relationships", "--node-id", "rounded") == dedent(expected)


def test_impact_passes_through_overridden_methods(shop, project):
    def impact(node, **options):
        return [(one.id, one.depth) for one in project.graph("impact", node_id=node, **options).nodes]

    assert impact("rounded") == [
        ("core/gateway.py", 1),
        ("core/gateway.py::Card::charge", 1),
        ("web/checkout.py::pay", 2),
        ("web/checkout.py::checkout", 3),
    ]
    assert impact("Card.__init__") == [("web/checkout.py::checkout", 1)]
    assert impact("core/money.py", max_depth=2)[2:] == [("web/checkout.py", 2), ("web/checkout.py::pay", 2)]
    assert "2 steps away:\n  web/checkout.py::pay calls Gateway::charge  line 3" in shop.text(
        "graph", "impact", "--node-id", "rounded"
    )


def test_find_path(shop, project):
    path = project.graph("find-path", source_id="checkout", target_id="rounded", max_depth=4)
    assert [node.id.partition("::")[2] for node in path.nodes] == [
        "checkout",
        "pay",
        "Gateway::charge",
        "Card::charge",
        "rounded",
    ]
    assert [edge.type for edge in path.edges] == ["calls", "calls", "extends", "calls"]
    files = project.graph("find-path", source_id="web/checkout.py", target_id="core/money.py")
    assert [node.id for node in files.nodes] == ["web/checkout.py", "core/gateway.py", "core/money.py"]
    assert "No path" in shop.text(
        "graph", "find-path", "--source-id", "pay", "--target-id", "rounded", "--max-depth", "1"
    )


def test_overview(shop):
    shop.write("web/app.py", "from flask import Flask\napp = Flask('')\n@app.get('/cart')\ndef cart(): ...\n")
    text = shop.text("graph", "overview")
    assert "  core/ (2)\n  web/ (2) -> core/ 1\n" in text
    assert "  core/money.py::rounded (1) function\n" in text
    assert "Routes:\n  web/app.py::GET /cart -> web/app.py::cart\n" in text
    assert [node["id"] for node in shop.json("graph", "overview", "--node-id", "web")["nodes"]][:1] == ["web/"]


def test_the_overview_of_a_monorepo_is_short_and_about_the_product(repo):
    app = "from flask import Flask\napp = Flask('')\n" + "".join(
        f"@app.get('/{n}')\ndef r{n}(): ...\n" for n in range(90)
    )
    for folder in ("examples/blog", "docs_src/intro", "packages/api/tests", "packages/api/src", "site"):
        repo.write(f"{folder}/app.py", app)
    repo.write("site/docusaurus.config.js", "")
    for number in range(60):
        repo.write(f"packages/plugin_{number}/main.py", "")
    text = repo.text("graph", "overview")
    assert 2_000 < len(text) <= 3_000 and "packages/api/src/app.py::GET /0" in text
    assert not any(folder in text for folder in ("examples/", "docs_src/", "tests/", "site/"))
    routes = text.count("::GET")
    assert f"::GET /{routes} " in repo.text("graph", "overview", "--offset", text.split()[-1].rstrip("."))
    assert "examples/blog/app.py::GET /0" in repo.text("graph", "overview", "--node-id", "examples")


@pytest.mark.anyio
async def test_ids_round_trip_and_an_ambiguous_name_gives_candidates(shop):
    async with agent_in(shop, "--json") as agent:
        found = [node["id"] for node in (await agent.json("graphrag", operation="search", query="charge"))["nodes"]]
        hits = [hit["symbol"] for hit in (await agent.json("semantic_search", query="charge"))["hits"] if hit["symbol"]]
        for one in (*found, *hits):
            assert (await agent.json("graphrag", operation="get-node", node_id=one))["nodes"][0]["id"] == one
        ambiguous = await agent.json("graphrag", operation="impact", node_id="charge")
        assert await agent.json("graphrag", operation="overview") == shop.json("graph", "overview")
    both = ["core/gateway.py::Gateway::charge", "core/gateway.py::Card::charge"]
    assert found[:2] == both == [node["id"] for node in ambiguous["nodes"]]
    assert "ambiguous" in shop.text("graph", "impact", "--node-id", "charge")


@pytest.mark.anyio
async def test_errors_say_what_to_do_next(shop):
    async with agent_in(shop) as agent:
        for arguments, message in [
            ({"operation": "sideways"}, "search, get-node, get-relationships, find-path, impact, overview"),
            ({"operation": "impact"}, "impact needs node_id"),
            ({"operation": "find-path", "source_id": "pay"}, "needs target_id"),
            ({"operation": "impact", "node_id": "refund"}, "Find its id with the operation search"),
            ({"operation": "impact", "node_id": "core"}, "is a folder"),
            ({"operation": "impact", "node_id": "pay", "max_depth": 0}, "from 1 to 20"),
            ({"operation": "overview", "node_id": "pay"}, "not a folder"),
        ]:
            assert message in await agent.error("graphrag", **arguments)


def test_a_helper_with_5000_callers_is_paged(repo, project):
    repo.write("a.py", "def resolve(): ...\n" + "".join(f"def caller_{n}(): resolve()\n" for n in range(5000)))
    text = repo.text("graph", "get-relationships", "--node-id", "resolve")
    shown = text.count("caller_")
    assert len(text) <= 16_001 and text.endswith(f"--offset {shown}.\n") and "5,001 edges" in text
    callers, offset = [], 0
    while offset is not None:
        page = project.graph("get-relationships", node_id="resolve", offset=offset)
        callers += [edge.source for edge in page.edges if edge.type == "calls"]
        offset = page.next_offset
    assert sorted(callers) == sorted(f"a.py::caller_{n}" for n in range(5000))


def test_depth_and_cycles_crash_nothing(repo, project):
    chain = "".join(f"class C{n + 1}(C{n}): ...\nv{n + 1} = v{n}\n" for n in range(1500))
    files = {
        "deep.py": "def f(): ...\ndef use():\n " + "f(\n" * 5000 + ")\n" * 5000 + " (f()" + ".x()\n" * 3000 + ")\n",
        "deep.ts": "function f() {}\nfunction use() " + "{ let a\n" * 5000 + "f()" + "}\n" * 5000,
        "empty.ts": "function f() {}\nfunction use() " + "{\n" * 5000 + "f()" + "}\n" * 5000,
        "deep.rs": "fn f() {}\nfn g() { m!" + "(\n" * 3000 + "f()" + ")\n" * 3000 + "}\n",
        "chain.py": f"class C0: ...\nv0 = C0()\n{chain}def use(): C1500().run(), v1500.run()\n",
        "a.py": "from b import B, loop\nclass A(B):\n    def run(self): self.missing(), loop(), self.run()\n",
        "b.py": "from a import *\nfrom a import loop\nclass B(A): ...\n",
    }
    write_all(repo, files)
    assert callees(project, "deep.py::use") == {"deep.py::f"}
    assert project.graph("get-node", node_id="deep.ts::use").unresolved == 1
    assert callees(project, "empty.ts::use") == {"empty.ts::f"}
    assert callees(project, "deep.rs::g") == {"deep.rs::f"}
    assert callees(project, "chain.py::use") == {"chain.py::C1500"}
    assert callees(project, "A.run") == {"a.py::A::run"}
    assert [node.id for node in project.graph("impact", node_id="a.py::A", max_depth=20).nodes] == ["b.py::B"]


def test_the_cache_holds_no_string_literals(repo):
    files = {
        "a.py": "def f(): g('MARKER')['MARKER'].h(); 'MARKER'.upper()\n",
        "a.ts": "const o = { 'MARKER': 1 }\nfunction f() { o['MARKER'](); `MARKER`.trim() }\n",
        "a.rs": 'fn f() { m!("MARKER".len()); "MARKER".len(); }\n',
        "a.go": 'package a\ntype T struct { A int `MARKER` }\nfunc f() { m["MARKER"]() }\n',
        "A.java": 'class A { void f() { "MARKER".trim(); } }\n',
    }
    write_all(repo, files)
    repo.text("graph", "overview")
    assert b"MARKER" not in stored_bytes()


def test_search_does_not_pay_for_the_graph_and_an_edit_shows_at_once(shop):
    stages = set()
    with codemoor.open(shop.root, progress=lambda stage, *_: stages.add(stage)) as project:
        project.search("charge")
        assert stages == {"Reading"}
        assert "web/checkout.py::pay -> core/gateway.py::Gateway::charge" in edges(project, "calls")
        shop.replace("core/gateway.py", "    def charge(self): ...", "    pass")
        assert callees(project, "pay") == set()


def test_the_tool_is_listed_briefly(repo):
    with RawServer(repo) as server:
        (tool,) = (tool for tool in server.ask("tools/list")["tools"] if tool["name"] == "graphrag")
    assert len(json.dumps(tool)) < 1400


def test_other_languages_have_contents_and_say_so(repo, project):
    repo.write("cart.rb", "class Cart\n  def total\n    sum\n  end\n  def sum; end\nend\n")
    assert edges(project, "contains", "calls") == {
        "cart.rb -> cart.rb::Cart",
        "cart.rb::Cart -> cart.rb::Cart::total",
        "cart.rb::Cart -> cart.rb::Cart::sum",
    }
    assert "no calls or imports for ruby" in repo.run("graph", "get-node", "--node-id", "sum").stdout


def test_routes_of_other_frameworks_call_their_handlers(repo, project):
    gin = """
        package main
        import "github.com/gin-gonic/gin"
        type Users struct{}
        func (u *Users) List(c *gin.Context) {}
        func audit() {}
        func main() {
            router := gin.Default()
            users := &Users{}
            router.GET("/users", users.List)
            router.GET("/ping", func(c *gin.Context) { audit() })
        }
    """
    files = {
        "main.go": gin,
        "Api.java": '@RestController class Api {\n@GetMapping("/a") String get() {}\nString get(int n) {} }\n',
        "cats.ts": "import { Get } from '@nestjs/common'\n@Controller('cats') class Cats {\n@Get()\nall() {} }\n",
        "app/api/tea/route.ts": "export async function POST() {}\n",
    }
    write_all(repo, files)
    assert edges(project, "calls") == {
        "main.go::GET /users -> main.go::Users::List",
        "main.go::GET /ping -> main.go::audit",
        "Api.java::GET /a -> Api.java::Api::get()",
        "cats.ts::GET /cats -> cats.ts::Cats::all",
        "app/api/tea/route.ts::POST /api/tea -> app/api/tea/route.ts::POST",
    }
    assert project.graph("find-path", source_id="GET /ping", target_id="audit").total == 1
