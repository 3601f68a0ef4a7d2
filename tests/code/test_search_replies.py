import re

from codemoor.api.operations import SEARCH
from codemoor.code.paths import path_info

RENEW = """import logging


@traced
def renew(account, plan):
    from billing import prices

    logger.info(
        "starting to renew a lapsed plan",
    )
{steps}    if account.coupon.expires_at < now():
        raise CouponExpired(account.id)
{steps}"""

SECTIONS = {
    "Makefile": (".PHONY: lint\nlint:\n\truff\n\n# Needs a walrus.\ne2e: lint\n\tpytest\n", "e2e"),
    "justfile": ("lint:\n  ruff\n\nship:\n  walrus up\n", "ship"),
    "package.json": ('{\n"scripts": {\n"dev": "vite",\n"build": "walrus"\n}\n}\n', "scripts.build"),
    "compose.yaml": ("services:\n  web:\n    image: a\n  db:\n    image: walrus\n", "services.db"),
    ".github/workflows/tests.yml": ("\ufeffon: push\r\njobs:\r\n  unit:\r\n    runs-on: walrus\r\n", "jobs.unit"),
    "pyproject.toml": ('[tool.ruff]\nfix = true\n\n[tool.mypy]\nplugins = "walrus"\n', "tool.mypy"),
    "tox.ini": ("[tox]\na = 1\nb = 2\n\n[testenv]\ndeps = walrus\nc = 3\n", "testenv"),
    ".env.example": ("PORT=80\n# Seconds to wait for the walrus\nTIMEOUT=5\n", "TIMEOUT"),
    "Dockerfile": ("FROM node AS assets\nRUN walrus\nFROM python\nRUN pip\n", "stage assets"),
    "guide.rst": ("=====\nGuide\n=====\n\nHello.\n\nSetup\n-----\n\nA walrus.\n", "Guide > Setup"),
    "guide.adoc": ("= Guide\n\n== Setup\n\nA walrus.\n", "Guide > Setup"),
    "guide.mdx": ("import A from 'a'\n\n## Setup\n\nA walrus.\n", "Setup"),
    "tool.1": (".SH OPTIONS\n.TP\n.B \\-\\-port\nA walrus.\n.TP\n.B \\-v\nMore.\n", "OPTIONS > --port"),
    "broken.yaml": ("a: [walrus\nb: }\n", None),
}


def reply_to(project, query, **arguments):
    return SEARCH.reply(project.search(query, **arguments), {}, False, "offset=")


def test_five_long_hits_make_a_short_reply_with_the_deciding_lines(repo, project):
    steps = "".join(f"    total_{number} = total + plan.price({number})\n" for number in range(20))
    for name in "abcdef":
        repo.write(f"{name}/renewal.py", RENEW.format(steps=steps))
    reply = reply_to(project, "expired coupon")
    assert len(reply) < 1_500 and reply.count("renewal.py::renew  lines 4-52") == 5
    assert len(re.findall(r"31: +if account.coupon.expires_at < now\(\):\n32: +raise CouponExpired", reply)) == 5
    assert "import" not in reply and "@traced" not in reply and "starting" not in reply
    assert '"starting to renew' in reply_to(project, "starting to renew a lapsed plan")
    assert reply_to(project, "<").count("expires_at < now()") == 5
    assert "5: def renew(account, plan):" in reply_to(project, "renew")


def test_a_long_line_is_shown_around_the_match_and_a_weak_reply_says_so(repo, project):
    repo.write("README.md", "# Use\n\n" + "Some words. " * 40 + "Set the quota here. " + "More words. " * 40)
    assert "Set the quota here." in reply_to(project, "quota")
    assert not reply_to(project, "quota").startswith("Weak")
    assert reply_to(project, "herons and cranes migrate south across frozen lakes in autumn words").startswith("Weak")


def test_settings_and_documents_are_cut_into_named_sections(repo, project):
    for path, (text, _) in SECTIONS.items():
        repo.write(path, text)
    found = {hit.path: hit.signature for hit in project.search("walrus", max_results=20).hits}
    assert found == {path: name for path, (_, name) in SECTIONS.items()}
    assert "Makefile  lines 5-7  score" in reply_to(project, "walrus", paths="Makefile")


def test_a_secret_that_only_the_lines_around_it_tell_names_no_section(repo, project):
    password, key = "Hq7zP2vLx9Wm4Rt8", "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
    for path in ("hosts.txt", "hosts.md"):
        repo.write(path, f"password:\n{password}\n{'-' * 16}\nwalrus\n")
    for path in ("app.properties", ".env.example"):
        repo.write(path, f"walrus=-----BEGIN PRIVATE KEY-----\n{key}\n{key[:22]}==\n-----END PRIVATE KEY-----\n")
    for secret in (password, key, key[:22]):
        hits = project.search(secret, max_results=20).hits
        assert hits and secret not in str(hits)


def test_a_query_without_words_is_looked_for_as_it_is_written(repo, project):
    repo.write("pins.py", f"for _ in pins:\n    check('{'3f' * 64}')\n")
    assert "1: for _ in pins" in reply_to(project, "_")
    assert "2: check('3f3f" in reply_to(project, "3f" * 64).replace("  ", " ")


def test_a_path_tells_the_kind_of_file():
    kinds = {
        "app/tests_e2e/login.py": "test",
        ".github/workflows/tests.yml": "configuration",
        "db/migrate/001_users.rb": "migration",
        "CHANGELOG.md": "changelog",
        "api/user.pb.go": "generated",
        "public/intl/country/de-DE.json": "translation",
        "app/views/show.html.erb": "template",
        "src/history.ts": "code",
        "src/locale/printer.go": "code",
    }
    assert {path: path_info(path).kind for path in kinds} == kinds
