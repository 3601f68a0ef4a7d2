import pytest

SCHEMA = """\
generator client {
  provider = "prisma-client-js" // a comment {
}
model User {
  id       Int    @id
  fullName String @map("full_name") @default("} //")
  /* nick String */
  old      Int    @ignore
  posts    Post[]
  address  Address?
  @@map("users")
}
type Address {
  city String
}
model Post {
  id     Int
  data   Json
  author User @relation(
    fields: [id], references: [id]
  )
}
"""
CLIENT = """\
import { PrismaClient } from "@prisma/client";
const make = () => new PrismaClient();
export const db = globalThis.cached ?? make();
"""
IMPORT = 'import { db } from "./db"; import { Prisma, PrismaClient } from "@prisma/client";\n'
CREATE = ".user.create({ data: { id: 1, nick: 2 } })"
COMPUTED = {"spread or computed write": 1}
UNRESOLVED = {"table not resolved": 1}


@pytest.fixture
def verdict(repo, project):
    def find(code, files=None):
        for path, text in {"prisma/schema.prisma": SCHEMA, "db.ts": CLIENT, "app.ts": code, **(files or {})}.items():
            repo.write(path, text)
        drift = project.drift(["schema"])
        return [alert.name for alert in drift.alerts], drift.skip_reasons["schema"]

    return find


def test_an_alert_gives_both_sides(repo):
    repo.write("schema.prisma", SCHEMA.replace("\n", "\r\n").encode("utf-16"))
    repo.write("app.js", "prisma.user.update({\n  where: { a },\n  data: { old, full_name },\n});\n")
    [alert] = repo.json("drift")["alerts"]
    assert (alert["name"], alert["used"], alert["declared"], alert["message"]) == (
        "full_name",
        {"path": "app.js", "line": 3},
        {"path": "schema.prisma", "line": 4},
        "Model User has no column full_name. Did you mean fullName?",
    )


@pytest.mark.parametrize(
    "code",
    [
        "db.user.createManyAndReturn({ data: list.map((id) => ({ id, nick })) })",
        "const data = { nick }; db.user.updateMany({ where, data })",
        "db.user.upsert({ where, create: { id }, update: { nick } })",
        "db.user.create({ data: { posts: { create: [{ nick }], connect: { other } } } })",
        "db.user.create({ data: { posts: { createMany: { data: [{ nick }], skipDuplicates: true } } } })",
        "db.user.update({ data: { posts: { update: { where, data: { nick } } } } })",
        "db.post.update({ data: { data: { json }, author: { update: { nick } } } })",
        "db.post.create({ data: { author: { connectOrCreate: { where, create: { nick } } } } })",
        "db.user.create({ data: { address: { city, nick } } })",
        "db.user.update({ data: { address: { upsert: { set: { city }, update: { nick } } } } })",
        "const { user } = db; user.create({ data: { nick } })",
        f"db.$transaction(async (t) => t{CREATE})",
        f"db.$extends({{ result: {{}} }}){CREATE}",
        f"route(({{ ctx }}) => ctx.db{CREATE})",
        f"(t: Prisma.TransactionClient) => t{CREATE}",
        f"type Tx = Omit<typeof db, '$on'>; ({{ t }}: {{ t: Tx }}) => t{CREATE}",
        f"class S extends PrismaClient {{}} class A {{ constructor(private s: S) {{}} a() {{ this.s{CREATE} }} }}",
        f"class S extends PrismaClient {{ a() {{ this{CREATE} }} }}",
        f"{{ const db = remember('db', () => new PrismaClient()); db{CREATE} }}",
        f"import {{ PrismaService }} from 'nestjs-prisma'; (service: PrismaService) => service{CREATE}",
        f"let client; before(() => {{ client = new PrismaClient() }}); client{CREATE}",
    ],
)
def test_forms_of_a_write(verdict, code):
    assert verdict(IMPORT + code) == (["nick"], {})


@pytest.mark.parametrize(
    ("code", "skipped"),
    [
        (f"stripe{CREATE}; (api) => api{CREATE}; this.client{CREATE}", {}),
        (f"import {{ factory }} from 'mocks'; {{ const db = factory({{}}); db{CREATE} }}", {}),
        (f"class Api {{}} (prisma: Api) => prisma{CREATE}", {}),
        ("db.user.create({ data: { ...rest, nick } })", COMPUTED),
        ("db.user.create({ data: { nick }, ...rest })", COMPUTED),
        ("db.user.create({ data: { id, posts: { create: posts } } })", COMPUTED),
        ("const data = { nick }; tidy(data); db.user.create({ data })", COMPUTED),
        ("db.other.create({ data: { nick } })", UNRESOLVED),
        (f"import {{ prisma }} from 'another-database'; prisma{CREATE}", UNRESOLVED),
        (f"db.$extends({{ model: {{ user: {{ create() {{}} }} }} }}){CREATE}", UNRESOLVED),
        ("db.user.create({\n// @ts-expect-error\ndata: {\nnick } })", {"error expected by the author": 1}),
    ],
)
def test_what_cannot_be_proved_is_quiet(verdict, code, skipped):
    assert verdict(IMPORT + code) == ([], skipped)


def test_a_schema_may_be_split(verdict):
    files = {"prisma/models/tag.prisma": "model Tag {\n  post Post\n}\n"}
    assert verdict(IMPORT + "db.tag.create({ data: { post: { create: { nick } } } })", files) == (["nick"], {})


def test_a_write_is_tied_to_the_schema_of_its_client(verdict):
    other = SCHEMA.replace("old ", "nick").replace("// a comment {", '\n  output = "./generated"')
    files = {"b/package.json": "{}", "b/schema.prisma": other, "b/db.ts": CLIENT.replace("@prisma", "./generated")}
    code = f'{IMPORT}import {{ db as b }} from "./b/db"; db{CREATE}; b.user.create({{ data: {{ nick, old }} }})'
    assert verdict(code, files) == (["nick", "old"], {})


@pytest.mark.parametrize("module", ["@/generated/prisma/client", "generated/prisma", "./generated/prisma/client.js"])
def test_a_generated_client_need_not_be_committed(verdict, module):
    files = {
        "prisma/schema.prisma": SCHEMA.replace("// a comment {", '\n  output = "../generated/prisma"'),
        "prisma/other.prisma": SCHEMA.replace("old ", "nick"),
        "db.ts": CLIENT.replace("@prisma/client", module),
    }
    assert verdict(f"{IMPORT}db{CREATE}", files) == (["nick"], {})


def test_a_polymorphic_model_is_skipped(verdict):
    files = {"prisma/schema.prisma": SCHEMA.replace("old ", "delegate_aux_person")}
    assert verdict(f"prisma{CREATE}", files) == ([], UNRESOLVED)


def test_an_untied_write_needs_every_candidate_to_lack_the_field(verdict):
    files = {"prisma/other.prisma": SCHEMA.replace("old ", "nick")}
    assert verdict("prisma.user.create({ data: { nick, old, age } })", files) == (["age"], {})


@pytest.mark.parametrize("fault", ["model Tag {\n", "}\n", "<<<<<<< HEAD\n", "model Tag {\n  id\n}\n"])
def test_a_schema_that_does_not_parse_is_named(verdict, project, fault):
    assert verdict(f"prisma{CREATE}", {"prisma/schema.prisma": SCHEMA + fault}) == ([], UNRESOLVED)
    [warning] = project.drift(["schema"]).warnings
    assert warning.startswith("prisma/schema.prisma does not parse at line 2")
