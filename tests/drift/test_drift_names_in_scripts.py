"""Routes, the environment and the graph agree on which names of a script are constants."""

import pytest
from graph_support import callees

CHANGES = {
    "appended": "NAME += '/users'",
    "assigned": "NAME = pick()",
    "in_a_function": "function later() { NAME = '/other' }",
    "in_a_method": "class A { a() { return () => { NAME = '/other' } } }",
    "by_a_loop": "for (NAME of names) {}",
    "by_a_loop_over_keys": "for (NAME in table) {}",
    "by_a_hoisted_loop": "for (var NAME of names) {}",
    "in_a_loop": "while (more()) NAME = NAME + '/x'",
    "by_an_array_pattern": ";[first, NAME] = names",
    "by_an_object_pattern": ";({ NAME } = names)",
    "by_a_nested_pattern": ";({ a: [{ b: NAME = '/x' }] } = names)",
    "by_a_rest": ";[...NAME] = names",
    "by_default": "NAME ||= pick()",
    "counted": "NAME++",
    "through_a_cast": ";(NAME as any) = pick()",
    "declared_again": "if (other) { var NAME = '/other' }",
}
NO_CHANGES = {
    "block": "{ let NAME = 1; NAME += 1 }",
    "parameter": "function* later({ NAME }) { NAME = 1 }",
    "own_loop": "for (let NAME of names) NAME = 1",
    "catch": "try {} catch (NAME) { NAME = 1 }",
    "switch": "switch (a) { case 1: let NAME; NAME = 1 }",
    "type": "type NAME = string",
    "property": "other.NAME = 1",
}


def routes(project):
    files = project.signatures("**/*.ts").files
    return {one.symbol for file in files for one in file.symbols if one.kind == "route"}


def test_a_name_that_changes_is_no_path_and_no_variable(repo, project):
    repo.write(".env.example", "KNOWN=1\n")
    for name, code in (CHANGES | NO_CHANGES).items():
        lines = ["import express from 'express'", f"var NAME = '{name}';", code, "process.env[NAME]"]
        repo.write(f"env/{name}.ts", "\n".join(lines))
        lines = ["import express from 'express'", "var NAME = '/v1';", code, "app.get(NAME, show)"]
        repo.write(f"{name}.ts", "\n".join(lines))
    drift = project.drift("env")
    assert {alert.name for alert in drift.alerts} == set(NO_CHANGES)
    assert drift.skip_reasons == {"env": {"computed name": len(CHANGES)}}
    assert routes(project) == {f"{name}.ts::GET /v1" for name in NO_CHANGES}


@pytest.mark.parametrize(
    "code",
    [
        "let api; before(() => { api = express() }); api.get('/a', show)",
        "let api = express(); api = express(); api.get('/a', show)",
        "let path; path = '/a'; app.get(path, show)",
        "site.api = express.Router(); site.api.get('/a', show)",
        "class A { path = '/a'; api = Router(); mount() { this.api.get(this.path, show) } }",
        "class A { constructor() { this.api = Router() } mount() { this.api.get('/a', show) } }",
        "class A { p = '/b'; m() { this.p += '/c'; app.get(this.p, show); app.get('/a', show) } }",
    ],
)
def test_where_a_router_and_a_path_may_be_kept(code, repo, project):
    repo.write("a.ts", f"import express from 'express'\n{code}\n")
    assert routes(project) == {"a.ts::GET /a"}


@pytest.mark.parametrize("change", [";[run] = others", "for (run of others) {}"])
def test_a_function_that_may_be_replaced_is_no_certain_callee(change, repo, project):
    repo.write("a.js", f"function flush() {{}}\nfunction use() {{ let run = flush\n{change}\nrun() }}\n")
    assert "a.js::flush" not in callees(project, "use")


def test_an_env_file_that_is_not_opened_may_set_what_tests_read(repo, project):
    repo.write(".env.example", "KNOWN=1\n")
    repo.write("web/.env.test", "A=1\n")
    for path in ("web/e2e/login.ts", "web/playwright.config.ts", "web/app.ts", "api/app.test.ts"):
        repo.write(path, "process.env.A")
    drift = project.drift("env")
    [alert] = drift.alerts
    assert [use.path for use in (alert.used, *alert.other_uses)] == ["api/app.test.ts", "web/app.ts"]
    assert drift.skip_reasons == {"env": {"may be set by an env file that is not opened": 2}}
