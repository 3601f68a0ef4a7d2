"""Each framework's sample has its whole route list beside it, in a file that ends in `.expected`."""

import pytest
from support import FIXTURES

SAMPLES = sorted(file for file in (FIXTURES / "routes").iterdir() if file.suffix != ".expected")
NEXT_HANDLER = "export async function GET() {\n  return list();\n}\n"


@pytest.fixture(autouse=True)
def samples(repo):
    for sample in SAMPLES:
        repo.write(sample.name, sample.read_bytes())


def routes(project, files):
    return [one for file in project.signatures(files).files for one in file.symbols if one.kind == "route"]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.stem)
def test_the_whole_route_list(sample, project):
    listed = [
        f"{one.start_line}-{one.end_line} {one.symbol.removeprefix(f'{sample.name}::')} | {one.signature}"
        for one in routes(project, sample.name)
    ]
    assert listed == sample.with_suffix(".expected").read_text(encoding="utf-8").splitlines()


def test_next_routes_come_from_the_place_and_the_exports(repo, project):
    for path, text in {
        "web/src/app/(shop)/api/charges/[id]/route.ts": NEXT_HANDLER + "export const DELETE = withAuth(remove);\n",
        "web/app/route.js": "export { handler as GET, POST } from './shared';\nexport const revalidate = 60;\n",
        "web/apps/app/app/auth/[...all]/route.ts": "export const { GET, POST } = handlers;\n",
        "web/app/_drafts/route.ts": NEXT_HANDLER,
        "web/app/charges/helpers.ts": NEXT_HANDLER,
        "web/pages/api/index.js": "export default (req, res) => res.end();\n",
        "web/pages/api/refunds/[id].ts": "export default function refund() {}\n",
        "web/pages/about.tsx": "export default function About() {}\n",
    }.items():
        repo.write(path, text)
    assert sorted(one.signature for one in routes(project, "web")) == [
        "ANY /api",
        "ANY /api/refunds/[id] -> refund",
        "DELETE /api/charges/[id] -> remove",
        "GET / -> handler",
        "GET /api/charges/[id] -> GET",
        "GET /auth/[...all]",
        "POST / -> POST",
        "POST /auth/[...all]",
    ]


def test_next_files_with_the_same_content_keep_their_own_routes_in_the_cache(repo):
    for path in ("app/a/route.ts", "app/b/route.ts", "app/lib.ts"):
        repo.write(path, NEXT_HANDLER)
    for _ in range(2):
        assert [[one["symbol"] for one in file["symbols"]] for file in repo.json("signatures", "app")["files"]] == [
            ["app/a/route.ts::GET", "app/a/route.ts::GET /a"],
            ["app/b/route.ts::GET", "app/b/route.ts::GET /b"],
            ["app/lib.ts::GET"],
        ]


def test_routes_are_listed_among_the_other_symbols_by_line(project):
    (file,) = project.signatures("nest_controller.ts").files
    assert [one.symbol.rpartition("::")[2] for one in file.symbols[:4]] == [
        "ChargeController",
        "create",
        "POST /charges",
        "show",
    ]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("POST /v1/billing/charges", ("fastapi_app.py::POST /v1/billing/charges", 9, 11)),
        ("PUT /proxy", ("fastapi_app.py::PUT /proxy/{rest:path}", 22, 24)),
        ("/reports/daily.csv", ("django_urls.py::ANY /reports/daily.csv", 17, 17)),
        ("fallback", ("express_app.js::GET /health#1", 6, 8)),
        ("read_charge", ("fastapi_app.py::read_charge", 14, 19)),
    ],
)
def test_search_finds_routes_and_whole_handlers(query, found, repo):
    hit = repo.json("search", query)["hits"][0]
    assert (hit["symbol"], hit["start_line"], hit["end_line"]) == found


def test_every_id_works_as_an_anchor(repo, project):
    repo.write("app/[...all]/route.ts", NEXT_HANDLER)
    for path in ("app", *(sample.name for sample in SAMPLES)):
        listed = [one.symbol for one in routes(project, path)]
        anchors = project.memorize(f"About {path}", anchors=listed).memory.anchors
        assert [(anchor.symbol, anchor.status) for anchor in anchors] == [(symbol, "active") for symbol in listed]


@pytest.mark.parametrize(
    "symbol",
    [
        "gin_server.go::GET /v1/charges/:id",
        "SpringController.java::GET /charges/{id}",
        "flask_app.py::POST /charges/<int:id>",
        "flask_app.py::GET /status.json",
        r"django_urls.py::ANY /files/(?P<name>[\w.]+)",
    ],
)
def test_a_route_in_backticks_is_bound(symbol, project):
    (anchor,) = project.memorize(f"`{symbol.partition('::')[2]}` is slow").memory.anchors
    assert (anchor.symbol, anchor.status) == (symbol, "active")


@pytest.mark.parametrize(
    ("symbol", "old", "new", "status"),
    [
        ("fastapi_app.py::POST /v1/billing/charges", '@router.post("")', "@router.post( '' )  # Creates.", "active"),
        ("fastapi_app.py::POST /v1/billing/charges", "json=charge", "data=charge", "changed"),
        ("fastapi_app.py::POST /v1/billing/charges", '@router.post("")\n', "", "stale"),
        ("fastapi_app.py::POST /v1/billing/charges", '@router.post("")', '@router.post(""', "unknown"),
        ("nest_controller.ts::POST /charges", "AuthGuard", "AdminGuard", "changed"),
        ("express_app.js::DELETE /charges/:id", "controller.show", "controller.read", "active"),
        ("express_app.js::DELETE /charges/:id", "[authenticate, ", "[", "changed"),
        ("express_app.js::GET /health#1", "fallback", "other", "changed"),
    ],
)
def test_a_note_follows_the_code_of_its_route(symbol, old, new, status, repo, project):
    project.memorize("It is rate limited", anchors=symbol)
    repo.replace(symbol.partition("::")[0], old, new)
    assert [memory.status for memory in project.remember().memories] == [status]


@pytest.mark.parametrize(
    ("written", "symbol"),
    [
        ("GET /v1/charges/:id", "gin_server.go::GET /v1/charges/:id"),
        ("POST /charges/<int:id>", "flask_app.py::POST /charges/<int:id>"),
        ("GET /status.json", "flask_app.py::GET /status.json"),
        ("GET /files/(.+)", "express_app.js::GET /files/(.+)"),
        ("GET /health#2", "express_app.js::GET /health#2"),
        ("fastapi_app.py:11", "fastapi_app.py::create_charge"),
        ("nest_controller.ts:8", "nest_controller.ts::ChargeController::create"),
        ("express_app.js:7", "express_app.js::GET /health#1"),
    ],
)
def test_anchors_by_name_and_by_line(written, symbol, project):
    (anchor,) = project.memorize("It is slow", anchors=[written]).memory.anchors
    assert (anchor.symbol, anchor.status) == (symbol, "active")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('P += "/users"', []),
        ('P = P + "/users"', ["GET /v1/users -> users"]),
        ('P = "/v2"', ["GET /v2 -> users"]),
        ('if flag:\n    P = "/v2"', []),
        ("try:\n    from local import P\nexcept ImportError:\n    pass", []),
        ("for P in prefixes:\n    pass", []),
        ("P, _ = prefixes", []),
        ("with prefixed() as P:\n    pass", []),
        ('def configure():\n    global P\n    P = "/v2"', []),
        ('def other():\n    P = "/v2"\nclass Other:\n    P = "/v3"\n[P for P in prefixes]', ["GET /v1 -> users"]),
    ],
)
def test_a_path_is_read_only_from_the_one_value_that_its_name_holds_there(repo, project, code, expected):
    repo.write("app.py", f'P = "/v1"\n{code}\n@app.route(P)\ndef users(): ...\nP = "/later"\n')
    assert [one.signature for one in routes(project, "app.py")] == expected


@pytest.mark.parametrize(
    ("file", "code", "expected"),
    [
        ("a.js", 'require("express"); const S = {u: "/a"}; app.get(S.u, h); S.u = "/b"', []),
        (
            "a.js",
            'require("express"); const S = {u: ["/a"]}, B = ["/b"]; if (x) S.u = B; const P = S.u; app.get(P, h)',
            [],
        ),
        (
            "a.js",
            'require("express"); class A extends B { constructor() { if (x) this.u = "/b"; app.get(this.u, h) } }',
            [],
        ),
        (
            "a.js",
            'require("express"); class A { constructor() { this.u = "/a"; app.get(this.u, h) } }',
            ["GET /a -> h"],
        ),
        ("a.py", 'class A:\n u = "/a"\n def f(self):\n  app.add_url_rule(self.u, view_func=h)\n  self.u = "/b"', []),
        (
            "a.py",
            'class A:\n def __init__(self):\n  self.u = "/a"\n  app.add_url_rule(self.u, view_func=h)',
            ["GET /a -> h"],
        ),
    ],
)
def test_an_assigned_member_is_a_path_only_when_a_constructor_sets_it(repo, project, file, code, expected):
    repo.write(file, code)
    assert [one.signature for one in routes(project, file)] == expected


def test_patterns_that_are_added_to_an_included_list_have_its_prefix(repo, project):
    repo.write(
        "urls.py",
        'from django.urls import include, path\napi = [path("a/", a)]\napi += [path("b/", b)]\n'
        'urlpatterns = [path("api/", include(api))]\n',
    )
    assert [one.signature for one in routes(project, "urls.py")] == ["ANY /api/a/ -> a", "ANY /api/b/ -> b"]


def test_a_router_that_is_kept_in_an_attribute_has_its_prefix(repo, project):
    repo.write(
        "app.py",
        'class Api:\n    def __init__(self):\n        self.router = APIRouter(prefix="/v1")\n'
        '    def register(self):\n        self.router.add_api_route("/users", self.users)\n',
    )
    assert [one.signature for one in routes(project, "app.py")] == ["GET /v1/users -> Api.users"]
