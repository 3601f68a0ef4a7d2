import pytest

SCHEMA = """\
import { pgTable, text } from "drizzle-orm/pg-core";
export const users = pgTable("users", {
  id: text("id"),
  fullName: text("full_name"),
});
"""
IMPORT = 'import { users } from "./schema";\n'
WRITE = "db.insert(users).values({ id: 1, nick: 2 });"
COMPUTED = {"spread or computed write": 1}
UNRESOLVED = {"table not resolved": 1}


@pytest.fixture
def verdict(repo, project):
    def find(code, files=None):
        for path, text in {"schema.ts": SCHEMA, "app.ts": code, **(files or {})}.items():
            repo.write(path, text)
        drift = project.drift(["schema"])
        return [alert.name for alert in drift.alerts], drift.skip_reasons["schema"]

    return find


def test_an_alert_gives_both_sides(repo):
    repo.write("schema.ts", "\ufeff" + SCHEMA.replace("\n", "\r\n"))
    repo.write("app.ts", IMPORT + "await db.update(users).set({\n  id: 1,\n  full_name: 2,\n});\n")
    [alert] = repo.json("drift")["alerts"]
    assert (alert["name"], alert["used"], alert["declared"], alert["message"]) == (
        "full_name",
        {"path": "app.ts", "line": 4},
        {"path": "schema.ts", "line": 2},
        "Table users has no column full_name. Did you mean fullName?",
    )


@pytest.mark.parametrize(
    "code",
    [
        "ctx.db.insert(users).values([{ id }, { 'nick': 1 }]).returning()",
        "tx.insert(users).values(list.map((one) => ({ id: one, nick })))",
        "tx.insert(users).values(list.map(function (one) { if (one) { return { nick } } return { id } }))",
        "const row = { nick: 1 } as const; console.log(row); db.insert(users).values(row)",
        "const rows = list.map((id) => ({ id, nick })); db.insert(users).values(rows)",
        "const row = (id) => ({ id, nick }); db.insert(users).values(row(1))",
        "db.insert(users).values({ id }).onConflictDoUpdate({ target: users.id, set: { nick } })",
        "db.insert(users).ignore().values({ id }).onDuplicateKeyUpdate({ set: { nick } })",
        "const table = users, query = db.update(table); query.set(a ? { id } : { nick })",
        "function other(users) {}\n{ const users = 1 }\n" + WRITE,
        "// @ts-expect-error\nother();\n" + WRITE,
    ],
)
def test_forms_of_a_write(verdict, code):
    assert verdict(IMPORT + code) == (["nick"], {})


@pytest.mark.parametrize(
    ("code", "files"),
    [
        ('import { users as people } from "./schema"; const users = people;', {}),
        ('import * as schema from "./schema.js"; const users = schema.users;', {}),
        ('const { users } = require("./schema");', {}),
        ('const { users } = await import("./schema");', {}),
        ('import users from "./b";', {"b.ts": 'export { users as default } from "./schema"'}),
        ('import { all } from "./b"; const { users } = all;', {"b.ts": 'export * as all from "./schema"'}),
        ('const users = require("./b").people;', {"b.js": 'module.exports = { people: require("./schema").users }'}),
        (
            'import { users } from "./b";',
            {"b.ts": 'export * from "./c"; export * from "./schema"', "c.ts": 'export * from "x"; export * from "./b"'},
        ),
        (
            'import { all } from "./b"; const { users } = all;',
            {
                "b.ts": 'import * as a from "./schema"; import * as c from "./c"; export const all = { ...a, ...c }',
                "c.ts": "export const other = 1",
            },
        ),
        (
            'import { users } from "@/schema";',
            {
                "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./*"]}}}',
                "b/schema.ts": SCHEMA.replace("id:", "nick:"),
            },
        ),
    ],
)
def test_tables_are_followed(verdict, code, files):
    assert verdict(code + WRITE, files) == (["nick"], {})


@pytest.mark.parametrize(
    "table",
    [
        "d.mysqlTable('u', (t) => ({ id: t.int() }), (t) => [])",
        "d.pgTableCreator((name) => name)('u', { id })",
        "d.pgSchema('auth').table('u', { id }).enableRLS()",
        "d.pgTable.withRLS('u', { ...shared })",
        "d.snakeCase.table('u', { ...made() })",
    ],
)
def test_forms_of_a_table(verdict, table):
    code = f'import * as d from "drizzle-orm/pg-core"; import {{ shared, made }} from "./b"; const users = {table};'
    files = {"b.ts": "export const shared = { id }; export function made() { return { ...shared } }"}
    assert verdict(code + WRITE, files) == (["nick"], {})


@pytest.mark.parametrize(
    ("code", "skipped"),
    [
        ("db.insert(users).values({ ...rest, nick })", COMPUTED),
        ("db.insert(users).values([{ [key]: 1 }, { nick }])", COMPUTED),
        ("const row = { nick }; delete row.nick; db.insert(users).values(row)", COMPUTED),
        ("const make = () => ({ nick }), row = make(); delete row.nick; db.insert(users).values(row)", COMPUTED),
        ("const row = { nick }; clean(row); db.insert(users).values(row)", COMPUTED),
        ("const row = { nick }; (row) => db.insert(users).values(row)", COMPUTED),
        ("function save({ users }) {" + WRITE + "}", UNRESOLVED),
        ("for (const users of tables) " + WRITE, UNRESOLVED),
        ("function save() {" + WRITE + " if (a) { var users = b } }", UNRESOLVED),
        (
            "import { pgTable } from 'drizzle-orm/pg-core'; { const users = pgTable('u', { ...a });" + WRITE + "}",
            UNRESOLVED,
        ),
        ("import { pgTable } from 'other'; { const users = pgTable('u', { id });" + WRITE + "}", UNRESOLVED),
        ("const a = b, b = a; db.update(a).set({ nick })", UNRESOLVED),
        ("db.insert(users).values({\n// @ts-expect-error\n\nnick })", {"error expected by the author": 1}),
        ("// " + WRITE + "\nconst text = `" + WRITE + "`; cache.update('a').set({ nick }); map.set(1, 2)", {}),
        pytest.param("db.insert(users).values(" + "[" * 300 + "]" * 300 + ")", COMPUTED, id="deep"),
    ],
)
def test_what_cannot_be_proved_is_quiet(verdict, code, skipped):
    assert verdict(IMPORT + code) == ([], skipped)
