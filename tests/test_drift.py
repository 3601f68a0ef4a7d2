"""Drift through each front end: its reply, its exit code, and silences. Each axis has tests of its own."""

import json

import pytest
from support import agent_in

from codemoor import InputError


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
