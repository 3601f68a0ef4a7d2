"""The status of a whole note whose text names a key, a helper or a function that is then rewritten."""

import pytest

PACKAGE = '{\n  "engines": {\n    "node": "22.11"\n  },\n  "scripts": {\n    "build": "tsc -p ."\n  }\n}\n'
REORDERED = '{"scripts": {"build": "tsc -p ."}, /* why */ "engines": {"node": "22.11"}}\n'
COMPOSE = "db:\n  image: postgres:16\n  POSTGRES_PASSWORD: Xk29fjqLm3pz\n"
SCHEMA = "model User {\n  id Int @id\n  email String @unique\n}\n"
COLORS = "enum Color {\n    Red = 1,\n    Green = 2,\n}\n"
TWINS = "def one(a):\n    check(a)\n    return a + 10\n\n\ndef two(a):\n    check(a)\n    return a + 20\n"
TAGS = "def tagged?(list, tag)\n  list.include? tag\nend\n"
HELPER = "def make_user():\n    return User(role='admin')\n"
CLASS = "class Job\n  retry_on Timeout, attempts: 3\n  queue_as :low\nend\n"


@pytest.mark.parametrize(
    ("path", "text", "content", "old", "new", "status"),
    [
        ("package.json", PACKAGE, "engines.node is 22.11", "22.11", "24", "changed"),
        ("package.json", PACKAGE, "Keep engines.node as in production", "22.11", "24", "changed"),
        ("package.json", PACKAGE, "engines.node is 22.11", PACKAGE, REORDERED, "active"),
        ("package.json", PACKAGE, "engines.node is 22.11", "tsc", "swc", "active"),
        ("package.json", PACKAGE, "engines.node is 22.11", '"node"', '"npm"', "stale"),
        ("package.json", PACKAGE, "`npm run build` checks the types", "tsc -p", "esbuild", "changed"),
        ("package.json", PACKAGE, "Run `npm run build` first", '"build"', '"compile"', "stale"),
        ("compose.yml", COMPOSE, "POSTGRES_PASSWORD is also in the vault", "Xk29", "Zq81", "changed"),
        ("Makefile", "lint:\n\truff check\n", "`make lint` runs ruff", "ruff check", "flake8", "changed"),
        ("a.prisma", SCHEMA, "User.email is unique", " @unique", "", "changed"),
        ("a.prisma", SCHEMA, "User.email is required", "String", "String?", "changed"),
        ("a.prisma", SCHEMA, "User.email is required", "Int", "String", "active"),
        ("a.rs", COLORS, "Color::Red is stored as 1", "= 1", "= 3", "changed"),
        ("a.rs", COLORS, "Clients rely on the number of Color::Red", "= 1", "= 3", "changed"),
        ("a.rs", COLORS, "Color::Red is stored as 1", "Red = 1,", "", "stale"),
        ("tests/helpers.py", HELPER, "make_user gives an admin", "admin", "guest", "changed"),
        ("a.rb", CLASS, "See a.rb:2 for how often", "3", "5", "changed"),
        ("a.rb", CLASS, "See a.rb:2 for how often", "low", "high", "active"),
        ("a.py", TWINS, "`two` adds 20", "20", "10", "changed"),
        ("a.py", TWINS, "`two` adds 20", "20\n", "20\n\n\ndef two(a):\n    return 0\n", "changed"),
        ("a.py", "TIMEOUT = 30\n", "`TIMEOUT` is 30 seconds", "30\n", "30\nTIMEOUT = 90\n", "changed"),
        ("a.rb", TAGS, "`tagged?` asks whether the list includes the tag", "? tag", "?(tag)", "active"),
    ],
)
def test_the_status_of_the_note(path, text, content, old, new, status, repo, project):
    repo.write(path, text)
    repo.commit("Start")
    note = project.memorize(content).memory
    repo.replace(path, old, new)
    assert (note.status, project.show(note.id).status) == ("active", status)


def test_a_setting_that_goes_to_another_format_is_moved(repo, project):
    repo.write("setup.cfg", "[tool:pytest]\ntimeout = 30\n\n[metadata]\nname = shop\n")
    repo.commit("Start")
    note = project.memorize("The `timeout` of a test is 30 seconds").memory
    repo.write("setup.cfg", "[metadata]\nname = shop\n")
    repo.write("pyproject.toml", "[tool.pytest.ini_options]\ntimeout = 30\n")
    assert project.show(note.id).status == "moved"
