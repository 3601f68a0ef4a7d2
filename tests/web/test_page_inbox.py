import re

import pytest
from playwright.sync_api import expect
from support import note_file
from test_team import members, pair  # noqa: F401

import codemoor

NAMES = ("charge", "refund", "settle", "void")
HOSTILE = '<img src=x onerror="document.title=1"> \u202e' + "w" * 5000
ROUNDING = (
    "def {}(cents, step):\n    whole, rest = divmod(cents, step)\n    return (whole + (rest * 2 >= step)) * step\n"
)


@pytest.fixture
def shop(repo):
    repo.write("pay.py", "\n\n".join(f"def {name}(order):\n    return order.{name}_total * 2\n" for name in NAMES))
    repo.write("money.py", ROUNDING.format("round_cents"))
    return repo.commit()


def save(project, content, *anchors, **fields):
    return project.memorize(content, anchors=anchors, **fields).memory.id


def press(tab, *keys):
    """The last key decides, and this gives the message on the page that follows."""
    for key in keys[:-1]:
        tab.keyboard.press(key)
    with tab.expect_navigation():
        tab.keyboard.press(keys[-1])
    return tab.locator(".toast").all_inner_texts()


def write(tab, key, text):
    tab.keyboard.press(key)
    tab.locator("textarea:focus").fill(text)


def refused(tab, key):
    with tab.expect_response(lambda response: response.request.method == "POST") as answer:
        tab.keyboard.press(key)
    return answer.value.status


def pause(tab):
    """Longer than anything that the page waits for. It needs `tab.clock.install()`."""
    tab.clock.run_for(2000)


def counts(tab):
    return [int(count) for count in tab.locator(".kinds .count").all_inner_texts()]


def test_a_refactoring_is_cleared_by_keyboard(shop, project, visit):
    tab = visit(shop, viewport={"width": 680, "height": 800})
    expect(tab.get_by_text("No memories yet")).to_be_visible()
    charge = save(project, HOSTILE, "charge")
    refund = save(project, "Refunds are doubled", "refund")
    settle = save(project, "Settling happens at night", "settle", memory_type="decision", tags=["batch"])
    void = save(project, "Voiding costs nothing", "void")
    rounding = save(project, "Halves go up", "round_cents", "pay.py")
    shop.git("switch", "-qc", "gifts")
    shop.write("gifts.py", "def wrap(gift):\n    return gift.paper\n")
    shop.commit()
    save(project, "Paper is free", "wrap")
    shop.git("switch", "-q", "main")
    shop.replace("pay.py", "* 2", "* 3")
    shop.git("rm", "-q", "money.py")
    for name in ("round_price", "round_tax"):
        shop.write(f"{name}.py", ROUNDING.format(name))
    shop.commit("Triple the totals")

    tab.reload()
    assert counts(tab) == [5, 1, 4, 0, 0]
    expect(tab.locator(".evidence").first).to_contain_text("def round_cents(cents, step):")
    signatures = tab.locator(".candidates code").all_inner_texts()
    assert sorted(signatures) == ["def round_price(cents, step)", "def round_tax(cents, step)"]
    tab.keyboard.press("b")
    tab.keyboard.type("nowhere")
    assert refused(tab, "Enter") == 400
    expect(tab.get_by_role("alert")).to_contain_text("nowhere does not mean exactly one symbol")
    assert press(tab, "Escape", "1" if "round_tax" in signatures[0] else "2") == ["Bound to round_tax.py::round_tax."]
    assert tab.locator(".note .prose").text_content() == HOSTILE.replace("\u202e", "\ufffd")
    assert tab.locator(".line.removed mark, .line.added mark").all_inner_texts() == ["2", "3"]
    expect(tab.locator(".facts")).to_contain_text("Triple the totals")
    assert tab.evaluate("document.documentElement.scrollWidth") == 680
    assert press(tab, "j") == press(tab, "k") == []
    assert press(tab, "c") == ["Confirmed."]
    write(tab, "e", "Refunds are tripled")
    assert press(tab, "Control+Enter") == ["Saved and confirmed."]
    write(tab, "s", "It now happens hourly")
    assert press(tab, "Control+Enter") == ["Superseded by your new note."]
    assert press(tab, "x", "Escape", "x", "y") == ["Forgotten."]
    expect(tab.get_by_text("All clear")).to_be_visible()

    assert project.show(charge).status == "active"
    assert (project.show(refund).title, project.show(refund).status) == ("Refunds are tripled", "active")
    new = project.show(*project.show(settle).superseded_by)
    assert (new.content, new.memory_type, new.tags, new.source, [one.ref for one in new.anchors]) == (
        ("It now happens hourly", "decision", ["batch"], "user_confirmed", ["pay.py::settle"])
    )
    assert void not in [memory.id for memory in project.remember(limit=20).memories]
    assert [one.ref for one in project.show(rounding).anchors] == ["round_tax.py::round_tax", "pay.py"]


def test_several_notes_are_settled_at_once(repo, project, visit):
    repo.write("app.ini", "[app]\nworkers = 4\nport = 8000\ntimeout = 30\nretries = 3\n")
    repo.write("site.ini", "# The site\nlisten = 8000\n")
    repo.commit()
    workers, port, timeout, retries = (
        save(project, content, evidence=[f"app.ini:{line}"])
        for line, content in enumerate(("Workers: 4 or more", "The port is 8000", "The timeout is 30", "3 retries"), 2)
    )
    save(project, "Never go below a timeout of 30", evidence=["app.ini:4"], source="user_confirmed")
    repo.write("app.ini", "[app]\nworkers = 8\nport = 9000\ntimeout = 10\nretries = 5\n")
    repo.commit("Tune the server")
    tab = visit(repo)
    expect(tab.locator(".checked-by")).to_have_text("Checked by the lines that it cites.")
    press(tab, "S")
    assert tab.locator(".facts").filter(has_text="Tune the server").count() == 4
    assert sorted(tab.locator(".added mark").all_inner_texts()) == ["10", "5", "8", "9000"]

    def decide(note, decision, field, text):
        tab.locator(f'[name="decision.{note}"][value={decision}]').check()
        tab.locator(f'[name="{field}.{note}"]').fill(text)

    decide(port, "bind", "symbol", "site.ini:7")
    decide(timeout, "supersede", "content", "The timeout is 10")
    tab.get_by_role("button", name="The rest still hold").click()
    repo.replace("app.ini", "retries = 5", "retries = 0")
    tab.get_by_role("button", name="Save the decisions").click()
    expect(tab.get_by_role("alert")).to_have_count(2)
    expect(tab.get_by_text("site.ini has 2 lines")).to_be_visible()
    expect(tab.locator(f'[name="symbol.{port}"]')).to_have_value("site.ini:7")
    assert [project.show(one).status for one in (workers, port, retries)] == ["active", "changed", "changed"]
    assert project.show(*project.show(timeout).superseded_by).content == "The timeout is 10"

    decide(port, "bind", "symbol", "site.ini:2")
    tab.get_by_role("button", name="Save the decisions").click()
    expect(tab.locator(".added mark")).to_have_text("0")
    assert [(one.ref, one.status) for one in project.show(port).evidence] == [("site.ini:2", "active")]
    assert press(tab, "u") == ["Undone."]
    assert [(one.ref, one.status) for one in project.show(port).evidence] == [("app.ini:3", "changed")]
    project.verify([port, retries], confirm=True)
    tab.goto("/")
    tab.get_by_role("link", name="Never go below").click()
    expect(tab.get_by_text("so it stays in force")).to_be_visible()


def test_nothing_unseen_is_overwritten_or_confirmed(shop, project, visit):
    note = save(project, "Charges are doubled", "charge")
    shop.git("switch", "-qc", "refactoring")
    shop.replace("pay.py", "charge_total * 2", "charge_total * 3")
    tab = visit(shop)
    tab.clock.install()
    shop.replace("pay.py", "charge_total * 3", "charge_total * 4")
    assert refused(tab, "c") == 409
    expect(tab.locator(".added mark")).to_have_text("4")
    assert project.show(note).status == "changed"

    tab.goto("/")
    write(tab, "e", "Mine")
    file = note_file(note)
    file.write_text(file.read_text().replace("doubled", "changed by hand"))
    assert refused(tab, "Control+Enter") == 409
    expect(tab.locator(".newer .prose")).to_have_text("Charges are changed by hand")
    project.edit(note, content="The agent's")
    pause(tab)
    tab.keyboard.down("Control")
    with tab.expect_response(lambda response: response.request.method == "POST"):
        tab.keyboard.down("Enter")
    expect(tab.locator(".newer .prose")).to_have_text("The agent's")
    for _ in range(3):  # The key is held.
        pause(tab)
        tab.keyboard.down("Enter")
    tab.keyboard.up("Enter")
    tab.keyboard.up("Control")
    tab.context.set_offline(True)
    tab.keyboard.press("Control+Enter")
    expect(tab.get_by_role("alert")).to_contain_text("Codemoor does not answer")
    tab.context.set_offline(False)
    assert project.show(note).content == "The agent's"
    tab.get_by_label("Confirm it too").uncheck()
    assert press(tab, "Control+Enter") == ["Saved."]
    assert [getattr(project.show(note), name) for name in ("title", "content", "status")] == ["Mine", "Mine", "changed"]

    project.share(note)
    tab.reload()
    write(tab, "e", "Ours")
    assert press(tab, "Control+Enter")[0] == "Saved and confirmed."
    assert "Ours" in note_file(note).read_text()
    shop.replace("pay.py", "charge_total * 4", "charge_total * 5")
    tab.reload()
    tab.keyboard.press("x")
    expect(tab.get_by_role("dialog")).to_contain_text("Its file in the repository goes too")
    files = {file: file.read_bytes() for file in (note_file(note), shop.root / f".codemoor/memories/{note}.md")}
    assert press(tab, "y")[0] == "Forgotten."
    assert not any(file.exists() for file in files)
    tab.reload()
    assert press(tab, "u") == ["Undone."]
    assert {file: file.read_bytes() for file in files} == files

    write(tab, "e", "Too late")
    save(project, "Charges are fivefold", supersedes=save(project, "Charges grow", supersedes=note))
    assert refused(tab, "Control+Enter") == 409
    expect(tab.locator(".newer .prose")).to_have_text("Charges are fivefold")
    expect(tab.locator("#edit textarea")).to_have_value("Too late")


def test_typing_decides_nothing_and_keeps_a_draft(shop, project, visit):
    note = save(project, "Charges are doubled", "charge")
    shop.replace("pay.py", "charge_total * 2", "charge_total * 3")
    shop.write("net.py", "def proxy_url():\n    return None\n")
    for number in (3, 5):
        save(project, f"Uploads are retried {number} times")
    shop.write("AGENTS.md", "- Never log card numbers, because the team agreed on it.\n")
    project.ingest("AGENTS.md")
    tab = visit(shop)
    tab.clock.install()
    posts = []
    tab.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    for kind, texts in {
        "conflict": ("bproxy_url", "12", "add b"),
        "proposal": ("array", "are", "User error", "Ayes"),
        "changed": ("proxy_url", "proxy", "cache", "xylophone", "doc"),
    }.items():
        tab.goto(f"/?kind={kind}")
        for text in texts:
            tab.keyboard.type(text)
            pause(tab)
            tab.keyboard.press("Escape")
        for key in ("Control+c", "Alt+a", "Meta+r"):
            tab.keyboard.press(key)
            pause(tab)
    write(tab, "e", "Half a thought")
    tab.keyboard.press("Escape")
    tab.goto(f"/memories/{note}")
    tab.keyboard.press("e")
    expect(tab.locator("textarea:focus")).to_have_value("Half a thought")
    assert posts == []
    with tab.expect_navigation():
        tab.locator("#edit").get_by_text("Discard the draft").click()
    expect(tab.locator("#edit textarea")).to_have_value("Charges are doubled")

    tab.keyboard.type("b`proxy_url()`")
    assert press(tab, "Enter") == ["Bound to net.py::proxy_url."]
    assert [one.ref for one in project.show(note).anchors] == ["net.py::proxy_url"]
    assert press(tab, "u") == ["Undone."]
    assert [(one.ref, one.status) for one in project.show(note).anchors] == [("pay.py::charge", "changed")]


def test_the_timeline_keeps_each_change_and_settling_revives_nothing(shop, project, visit):
    note = save(project, "Charges are doubled", "charge")
    for factor in (3, 4):
        shop.replace("pay.py", f"charge_total * {factor - 1}", f"charge_total * {factor}")
        shop.commit(f"Times {factor}")
        shop.replace("pay.py", "void_total", "void_total + 1")
        shop.commit("Something else")
    assert project.verify().changed == 1
    tab = visit(shop)
    assert press(tab, "c") == ["Confirmed."]
    assert project.verify().revived == 0
    shop.git("mv", "pay.py", "till.py")
    shop.commit("Rename")
    shop.replace("till.py", "charge_total * 4", "charge_total * 5")
    project.verify(note, confirm=True)
    shop.commit("Times 5")
    shop.replace("till.py", "def charge(order):\n    return order.charge_total * 5\n", "")
    for number in range(30):
        shop.write(f"jobs/job{number}.py", "def run():\n    pass\n")
    shop.commit("Stop charging")
    assert project.verify().staled == 1
    tab.goto(f"/memories/{note}")
    tab.keyboard.type("brun")
    assert refused(tab, "Enter") == 400
    expect(tab.get_by_role("alert")).to_contain_text("and 10 more")
    tab.get_by_label("A symbol, a file or lines").fill("round_cents")
    press(tab, "Enter")
    assert project.verify().revived == 0
    events = [
        re.sub(r"\s+", " ", re.sub(r"just now|\b[0-9a-f]{8}\b", "", text))
        for text in tab.locator(".timeline li").all_inner_texts()
    ]
    assert events == [
        "Bound money.py::round_cents on main",
        "The code was removed till.py::charge Stop charging",
        "Confirmed till.py::charge on main",
        "The code changed till.py::charge Times 5",
        "The code moved pay.py::charge Rename",
        "Confirmed pay.py::charge on main",
        "The code changed pay.py::charge Times 4",
        "The code changed pay.py::charge Times 3",
        "Saved on main",
    ]


def test_all_clear_is_said_of_checked_notes_alone(shop, project, visit):
    loose = save(project, "Releases go out on Mondays")
    tab = visit(shop)
    expect(tab.locator("h1")).to_have_text("Nothing was checked")
    save(project, "Halves go up", "round_cents")
    tab.reload()
    expect(tab.locator("h1")).to_have_text("All clear")
    note_file(loose).write_text("---\nid: [\n---\nReleases go out on Mondays\n")
    tab.reload()
    expect(tab.locator("h1")).to_have_text("1 file of notes could not be read")
    shop.replace("money.py", "divmod(cents, step)", "divmod(cents, ")
    tab.reload()
    expect(tab.locator(".kinds a").last).to_have_text("Not checked 1")
    expect(tab.locator(".facts")).to_contain_text("syntax error")


def test_colleagues_see_what_superseded_a_shared_note(shop, project, visit, monkeypatch, tmp_path):
    on_page, kept_back, late = (save(project, f"{name} is doubled", name) for name in NAMES[:3])
    project.share([on_page, kept_back])
    tab = visit(shop)
    tab.goto(f"/memories/{on_page}")
    write(tab, "s", "It is tripled")
    assert "Shared it too" in press(tab, "Control+Enter")[1]
    tab.goto(f"/memories/{kept_back}")
    write(tab, "s", "It is halved")
    tab.get_by_label("Share it too").uncheck()
    assert "colleagues see it as current" in press(tab, "Control+Enter")[1]
    expect(tab.get_by_text("Colleagues still see it as current")).to_be_visible()
    project.share(save(project, "Settling is free", supersedes=late))
    assert not [warning for warning in project.share(late).warnings if "differs" in warning]
    monkeypatch.setenv("CODEMOOR_HOME", str(tmp_path / "colleague"))
    with codemoor.open(shop.root) as theirs:
        assert [theirs.show(one).state for one in (on_page, kept_back, late)] == ["superseded", "current", "superseded"]


def test_a_team_gets_an_undone_forget_and_a_settled_edit(pair, visit):  # noqa: F811
    ann, bob, note = pair
    tab = visit(ann.at_home())
    tab.goto(f"/memories/{note}")
    assert press(tab, "x", "y")[0] == "Forgotten."
    ann.sync(), bob.sync()
    assert not bob.files()
    assert press(tab, "u")[0] == "Undone."
    ann.sync(), bob.sync()
    assert list(bob.files()) == [note]

    texts = {ann: "Refunds settle at noon.", bob: "Refunds settle at dawn."}
    for member, text in texts.items():
        member.do("edit", note, content=text)
    ann.sync(), bob.sync(), ann.sync()
    tab.goto("/?kind=edited")
    assert set(tab.locator(".note .prose").all_inner_texts()) == set(texts.values())
    assert press(tab, "c")[0] == "Confirmed."
    expect(tab.locator("h1")).to_have_text("Nothing was checked")


def test_without_scripts_a_refusal_gives_the_text_back(shop, project, visit):
    note = save(project, "Charges are doubled", "charge")
    shop.replace("pay.py", "* 2", "* 3")
    tab = visit(shop, java_script_enabled=False)
    tab.locator("#edit textarea").fill("Mine </textarea>")
    project.forget(note, confirm=True)
    tab.locator("#edit .primary").click()
    expect(tab.get_by_role("alert")).to_contain_text("No memory here has the id")
    expect(tab.get_by_label("Your text")).to_have_value("Mine </textarea>")


def test_conflicts_and_proposals(shop, project, visit):
    pairs = {
        thing: [save(project, text.format(number)) for number in (3, 5)]
        for thing, text in {"1": "Uploads are retried {} times", "b": "A basket holds {} vouchers at most"}.items()
    }
    rules = ("Never log card numbers", "Always squash before merging", "Prefer small modules", "Use UTC", "Pin tools")
    shop.write("AGENTS.md", "".join(f"- {rule}, because the team agreed on it.\n" for rule in rules))
    project.ingest("AGENTS.md")
    tab = visit(shop)
    assert counts(tab) == [7, 0, 0, 2, 5]
    for _ in pairs:
        press(tab, "1" if "Uploads" in tab.locator(".rivals").inner_text() else "b")
    assert [project.show(one).state for both in pairs.values() for one in both] == [
        *("current", "superseded"),
        *("current", "current"),
    ]
    assert "may conflict" not in shop.text("remember", "uploads retried basket vouchers")
    assert [press(tab, key)[0] for key in "aruu"][2:] == ["Undone.", "Undone."]
    assert counts(tab) == [5, 0, 0, 0, 5]
    assert press(tab, "a") == ["Accepted."]
    assert press(tab, "r") == ["Rejected. It will not be proposed again."]
    write(tab, "e", "Prefer tiny modules")
    assert press(tab, "Control+Enter") == ["Saved and accepted."]
    project.proposals("edit", project.proposals().proposals[-1].id, content="Pin nothing")
    tab.keyboard.press("A")
    assert refused(tab, "y") == 409
    tab.get_by_role("link", name="Look again").click()
    tab.wait_for_load_state()
    assert press(tab, "A", "y") == ["Accepted 2 proposals."]
    expect(tab.get_by_text("Nothing was checked")).to_be_visible()
    accepted = [memory.content for memory in project.remember(limit=20).memories if memory.origin != "memorize"]
    assert sorted(text.partition(",")[0] for text in accepted) == [
        "Never log card numbers",
        "Pin nothing",
        "Prefer tiny modules",
        "Use UTC",
    ]
