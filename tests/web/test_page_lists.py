"""The page's lists, in a real browser: nothing is cut in silence, and each count is true."""

import json

from playwright.sync_api import expect
from support import configure


def declared(tab, name):
    return [
        line.strip() for line in tab.locator(f"article:has(h2:has-text('{name}')) .declarations code").all_inner_texts()
    ]


def test_every_tag_and_a_symbol_s_present_name_find_their_note(repo, project, service, visit):
    repo.write("pay.py", "class Gate:\n    def retry_delay(self, attempt):\n        return min(2 ** attempt, 60) + 1\n")
    repo.commit()
    project.memorize("The wait doubles", anchors="retry_delay", tags="waiting")
    for number in range(28):
        project.memorize(f"The car {number} is in bay {number}", tags=[f"t{number}-{one}" for one in range(8)])
    repo.replace("pay.py", "retry_delay", "backoff_seconds")
    configure(f"embedding_url = '{service.url}'\nembedding_model = 'mock'")
    tab = visit(repo)
    tab.goto("/memories")
    assert sum("-" in tag for tag in tab.get_by_label("Tag").locator("option").all_inner_texts()) == 224
    for query in ("backoff_sec", "Gate.backoff_seconds", "retry_delay"):
        tab.goto(f"/memories?q={query}")
        assert tab.locator(".memories :is(h2, h3)").all_inner_texts() == ["The wait doubles"], query
    tab.goto("/memories?q=automobile")
    expect(tab.locator(".memories h3")).to_have_text("Related: the closest 25 of 28")

    tab.goto("/memories")
    for _ in range(20):
        tab.keyboard.press("j")
    scrolled = tab.evaluate("scrollY")
    tab.keyboard.press("Enter")
    tab.wait_for_url("**/memories/*")
    tab.go_back()
    expect(tab.locator(".memory").nth(19)).to_be_focused()
    assert tab.evaluate("scrollY") == scrolled > 0
    tab.keyboard.press("j")
    expect(tab.locator(".memory").nth(20)).to_be_focused()

    note = tab.locator(".memory").first.get_attribute("href")
    for address, width in (("/", 1280), ("/drift", 375), (note, 1280)):
        tab.set_viewport_size({"width": width, "height": 700})
        tab.goto(address)
        tab.keyboard.type("/doubles\n")
        expect(tab.locator(".memory h2")).to_have_text(["The wait doubles"])


def test_drift_s_counts_are_true(repo, visit):
    repo.write("app.rb", "puts ENV['PORT']\n")
    tab = visit(repo)
    tab.goto("/drift")
    expect(tab.locator("h1")).to_have_text("Drift: nothing was checked")
    assert "No drift found" not in tab.inner_text("main")

    repo.write(".env.example", "PORT=\n")
    repo.write("app.js", "use(process.env.PORT);\n")
    tab.reload()
    expect(tab.locator(".empty h2")).to_have_text("No findings in the part that was checked")
    expect(tab.locator("p.banner")).to_contain_text("1 ruby file")

    repo.write("package.json", '{"dependencies": {"zod": "3"}}')
    repo.write("app.js", 'import "zod";\n' + "".join(f"use(process.env.OPTION_{number});\n" for number in range(26)))
    tab.reload()
    expect(tab.locator(".tile strong")).to_have_text(["Nothing checked", "26 findings", "0 findings"])
    tab.get_by_role("link", name="More").click()
    expect(tab.get_by_label("Pages")).to_contain_text("26 to 26 of 26")
    repo.write(".env.example", "OPTION_25=\n")
    tab.reload()
    expect(tab.locator("article")).to_have_count(25)
    for axis, heading in (("dependencies", "No dependencies findings"), ("schema", "Nothing was checked for schema")):
        tab.goto(f"/drift?axis={axis}")
        expect(tab.locator(".empty h2")).to_have_text(heading)
        expect(tab.locator(".empty a")).to_have_text("Show the 25 findings elsewhere")
    assert tab.goto("/drift?axis=odd").status == 400


def test_drift_shows_the_declarations_wherever_they_stand(repo, visit):
    preamble = "# Copy this file, and fill it in.\n" * 10
    options = [f"OPTION_{number}=" for number in range(20)]
    repo.write("web/.env.example", preamble + "\n# What it does.\n".join([*options, "# MAIL_HOST="]))
    manifest = {"name": "web", "scripts": {"a": "b"}, "devDependencies": {"vite": "5"}, "private": True}
    repo.write("web/package.json", json.dumps(manifest, indent=2))
    repo.write("web/app.js", 'import "left-pad";\nuse(process.env.MAIL_HOSTS);\n')
    poetry = '[tool.poetry]\nname = "api"\n\n[tool.poetry.dependencies]\ndjango = "5"\n\n[tool.ruff]\nfix = true\n'
    repo.write("api/pyproject.toml", preamble + poetry)
    model = (
        'class Order(models.Model):\n    """Sold.\n'
        + "    More.\n" * 8
        + '    """\n    total = models.IntegerField()\n'
    )
    repo.write("api/models.py", f"import yaml\nfrom django.db import models\n{model}Order.objects.create(totl=1)\n")
    repo.write("jobs/requirements.txt", preamble + "celery==5\n")
    repo.write("cli/pyproject.toml", '[project]\nname = "cli"\ndependencies = [\n"click",\n]\nversion = "1"\n')
    repo.write("cli/main.py", "import rich\n")
    repo.write("jobs/run.py", "import requests\n")
    tab = visit(repo)
    tab.goto("/drift")
    assert declared(tab, "MAIL_HOSTS") == [*options[-11:], "# MAIL_HOST="]
    expect(tab.get_by_text("and 9 other lines")).to_be_visible()
    assert declared(tab, "left-pad") == ['"devDependencies": {', '"vite": "5"', "},"]
    assert declared(tab, "Package yaml") == ["[tool.poetry.dependencies]", 'django = "5"']
    assert declared(tab, "Package rich") == ["dependencies = [", '"click",', "]"]
    assert declared(tab, "Package requests") == ["celery==5"]
    assert declared(tab, "no column totl") == ["class Order(models.Model):", "total = models.IntegerField()"]
    expect(tab.locator(".meant code")).to_have_text(["total = models.IntegerField()", "# MAIL_HOST="])


def test_a_running_page_sees_each_edit_in_other_files_that_bears_on_a_note(repo, project, visit):
    repo.write("settings.py", "MAX_ATTEMPTS = 3\nCOLOUR = 'red'\n")
    repo.write("seal.py", "def seal(message):\n    message.close()\n")
    repo.write(
        "sender.py", "def deliver(message):\n    for _ in range(MAX_ATTEMPTS):\n        message.send(seal(message))\n"
    )
    repo.commit()
    attempts, caller = "Delivery is attempted just a few times", "Only deliver calls `seal`"
    project.memorize(attempts, evidence=["sender.py:2"])
    project.memorize(caller, anchors="seal.py::seal")
    tab = visit(repo)
    for path, text, changed in (
        ("settings.py", "MAX_ATTEMPTS = 3\nCOLOUR = 'blue'\n", []),
        ("settings.py", "MAX_ATTEMPTS = 300\n", [attempts]),
        # With two definitions, or none, it is not known which one the lines use.
        ("twin.py", "MAX_ATTEMPTS = 3\n", []),
        ("twin.py", "", [attempts]),
        ("settings.py", "", []),
        ("settings.py", "MAX_ATTEMPTS = 30\n", [attempts]),
        ("settings.py", "MAX_ATTEMPTS = 3\n", []),
        ("archive.py", "def archive(message):\n    seal(message)\n", [caller]),
    ):
        repo.write(path, text)
        tab.goto("/memories?status=changed")
        assert tab.locator(".memory h2").all_inner_texts() == changed, (path, text)
        assert [memory.title for memory in project.verify().memories] == changed
