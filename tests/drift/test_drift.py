"""Drift through each front end: its reply, its exit code, and silences. Each axis has tests of its own."""

import json

import pytest
from support import agent_in

from codemoor import InputError
from codemoor.api.render.code import drift_reply


@pytest.fixture
def shop(repo):
    repo.write("package.json", '{"dependencies": {"drizzle-orm": "1"}}')
    repo.write(".env.example", "DATABASE_URL=\n")
    repo.write(
        "src/schema.ts",
        """
        import { pgTable, text } from "drizzle-orm/pg-core";
        export const users = pgTable("users", { fullName: text("full_name") });
        """,
    )
    repo.write(
        "src/[id]/signup.ts",
        """
        import pad from "left-pad";
        import { users } from "../schema";
        await db.insert(users).values({ full_name: pad(process.env.GREETING) });
        await db.insert(users).values({ ...rest });
        connect(process.env.DATABASE_URL, process.env[name]);
        """,
    )
    return repo.commit()


def names(result):
    return [alert.name for alert in result.alerts]


def test_each_alert_gives_both_sides(shop):
    reply = shop.json("drift")
    assert [(one["axis"], one["name"], one["used"], one["declared"]["path"]) for one in reply["alerts"]] == [
        ("schema", "full_name", {"path": "src/[id]/signup.ts", "line": 3}, "src/schema.ts"),
        ("env", "GREETING", {"path": "src/[id]/signup.ts", "line": 3}, ".env.example"),
        ("dependencies", "left-pad", {"path": "src/[id]/signup.ts", "line": 1}, "package.json"),
    ]
    assert reply["skipped"] == {"schema": 1, "env": 1, "dependencies": 0}
    assert shop.git("status", "--porcelain") == ""


def test_a_name_is_one_alert_however_often_it_is_used(repo, project):
    repo.write("package.json", "{}")
    for number in range(7):
        repo.write(f"src/{number}.js", "import 'left-pad';")
    [alert] = repo.json("drift")["alerts"]
    assert [use["path"] for use in (alert["used"], *alert["other_uses"])] == [f"src/{n}.js" for n in range(7)]
    reply = drift_reply(project.drift())
    assert reply.head.startswith("1 alert.\n") and "src/4.js:1 and 2 more" in reply.items[0]
    repo.write(".codemoor.toml", reply.tail[0].partition("put ")[2].partition(" in .codemoor.toml")[0])
    assert (project.drift().alerts, project.drift().silenced) == ([], 1)


CLEAN = {"package.json": '{"dependencies": {"a": "1"}}', "a.js": "import 'a';"}
PARTLY = "Partly checked, with no alerts in 1 use. Not checked: "


@pytest.mark.parametrize(
    ("files", "paths", "coverage", "first_line"),
    [
        (
            CLEAN | {"run.sh": "ls", "b.tsx": "<p>Q & A</p>"},
            (),
            "full",
            "No alerts. Checked 1 use; found none for schema or env.",
        ),
        (CLEAN | {"b.rb": "ENV['A']"}, (), "partial", f"{PARTLY}1 ruby file."),
        (CLEAN | {"b.astro": "---", "c.ipynb": "{}"}, (), "partial", f"{PARTLY}1 astro file; 1 jupyter file."),
        (
            CLEAN | {"run": "#!/usr/bin/env python3\r\n", "serve": "#!/bin/node -r x\n", "up": "#!/bin/sh\nnode a\n"},
            (),
            "partial",
            f"{PARTLY}run and 1 more (script without a suffix).",
        ),
        (CLEAN | {"b.js": "function ( {"}, (), "partial", f"{PARTLY}part of b.js (syntax error or unknown syntax)."),
        (CLEAN | {"b.js": "process.env.A"}, (), "partial", f"{PARTLY}env (no example or schema file)."),
        (CLEAN | {"b.go": "package b"}, (), "partial", f"{PARTLY}schema and dependencies in 1 go file."),
        (CLEAN | {"b.py": "import flask"}, (), "partial", f"{PARTLY}part of dependencies (see the note)."),
        (CLEAN, ("a.js", "lib"), "partial", f"{PARTLY}lib (no such file)."),
        (CLEAN, ("package.json",), "none", "Nothing was checked: drift reads Python"),
        ({"a.js": "import 'a';"}, (), "none", "Nothing was checked: every use was skipped."),
        ({"a.js": "let a;"}, (), "none", "Nothing was checked: no use that drift knows was found."),
    ],
)
def test_the_first_line_claims_only_what_was_checked(repo, project, files, paths, coverage, first_line):
    for path, text in files.items():
        repo.write(path, text)
    result = project.drift(paths=paths)
    assert drift_reply(result).head.startswith(first_line)
    assert (result.coverage, result.read_nothing) == (coverage, "drift reads" in first_line)


def test_a_ruby_project_is_not_called_clean(repo):
    repo.write("app.rb", "require 'rails'\nENV['A']")
    first_line = repo.run("drift").stdout.splitlines()[0]
    assert first_line.startswith("Nothing was checked:") and first_line.endswith("1 ruby file.")
    assert json.loads(repo.run("drift", "--json").stdout)["coverage"] == "none"


def test_check_exits_1_until_the_drift_is_gone(shop):
    assert (shop.run("drift", "env").returncode, shop.run("drift", "env", "--check").returncode) == (0, 1)
    shop.write(".env.example", "DATABASE_URL=\nGREETING=\n")
    assert shop.text("drift", "env", "--check").startswith("No alerts.")


@pytest.mark.anyio
async def test_an_agent_reads_the_alert_and_sees_its_fix_at_once(shop):
    async with agent_in(shop, "--tools", "map") as agent:
        reply = await agent.text("drift", axes="Schema")
        assert "Did you mean fullName?\n  used: src/[id]/signup.ts:3\n  not declared in: src/schema.ts:2" in reply
        shop.replace("src/[id]/signup.ts", "full_name", "fullName")
        assert (await agent.text("drift", axes=["schema"])).startswith("No alerts.")
        assert "schema, env, dependencies" in await agent.error("drift", axes="sideways")


@pytest.mark.anyio
async def test_thousands_of_alerts_are_paged(repo):
    repo.write("package.json", "{}")
    repo.write("a.js", "".join(f"import 'package-{number}';\n" for number in range(3000)))
    async with agent_in(repo) as agent:
        reply = await agent.text("drift")
        offset = int(reply.rpartition("offset=")[2].rstrip("."))
        assert len(reply) < 16_000 and reply.startswith("3,000 alerts.")
        assert "dependencies: 3,000 checked" in reply
        assert f"a.js:{offset + 1}\n" in await agent.text("drift", offset=offset)


def test_a_manifest_on_one_long_line_is_read(repo, project):
    repo.write("package.json", json.dumps({"dependencies": {f"package-{number}": "1" for number in range(500)}}))
    repo.write("a.js", "import 'package-7';\nimport 'left-pad';")
    assert names(project.drift()) == ["left-pad"]


def test_paths_narrow_the_uses_and_not_the_declarations(shop, project):
    shop.write("other.ts", "import 'unlisted';")
    assert names(project.drift(paths="src/[id]")) == ["full_name", "GREETING", "left-pad"]
    assert names(project.drift(paths="*.ts", axes="deps")) == ["unlisted", "left-pad"]
    with pytest.raises(InputError, match="No file matches"):
        project.drift(paths="missing")


@pytest.mark.parametrize(
    ("file", "silence", "is_silenced"),
    [
        (".codemoor.toml", "env:GREETING", True),
        (".codemoor.toml", "ENV: GREETING : src/[id]/signup.ts", True),
        (".codemoor.toml", "env:GREETING:src\\\\[id]", True),
        (".codemoor.toml", "env:GREETING:src/**/*.ts", True),
        ("src/.codemoor.toml", "env:GREETING:./[id]/", True),
        (".codemoor.toml", "env:GREETING:lib", False),
        (".codemoor.toml", "schema:GREETING", False),
        ("lib/.codemoor.toml", "env:GREETING", False),
    ],
)
def test_a_silence_hides_one_finding(file, silence, is_silenced, shop, project):
    shop.write(file, f'\ufeff# Set by the host.\r\nsilence = ["{silence}",]\r\n'.encode())
    result = project.drift()
    assert names(result) == ["full_name", *([] if is_silenced else ["GREETING"]), "left-pad"]
    assert (result.silenced, result.warnings) == (is_silenced, [])


def test_the_silence_that_a_reply_offers_works(shop, project):
    offered = shop.text("drift").partition("put ")[2].partition(" in .codemoor.toml")[0]
    shop.write(".codemoor.toml", offered)
    assert names(project.drift()) == ["GREETING", "left-pad"]


def test_a_malformed_silence_is_named_and_hides_nothing(shop, project):
    shop.write(".codemoor.toml", 'silence = "GREETING"')
    result = project.drift()
    assert len(result.alerts) == 3
    assert "ignored the silence 'GREETING'. Write AXIS:NAME" in result.warnings[0]


def test_an_endless_dotted_key_is_refused_unread(repo, project):
    repo.write("pyproject.toml", f"[tool{'.part' * 200_000}]\n" + "\n" * 5_000)
    repo.write("main.py", "import requests")
    result = project.drift("dependencies")
    assert (result.alerts, result.skipped) == ([], {"dependencies": 1})
    assert "a dotted key has over 100 parts" in result.warnings[0]
