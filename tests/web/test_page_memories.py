"""The list of memories and a memory's page, in a real browser."""

from playwright.sync_api import expect
from support import Folder

import codemoor

CODE = """
    def retry_delay(attempt):
        return 2 ** attempt


    def charge(order):
        return order.total
"""
HOSTILE = "<script>alert(1)</script> \u202e<img src=x> " + "w" * 5000


def titles(tab):
    return tab.locator(".memory h2")


def save(project, content, **fields):
    return project.memorize(content, **fields).memory.id


def lines_of(locator):
    return [" ".join(text.split()) for text in locator.all_inner_texts()]


def test_searching_and_filtering(repo, project, visit, tmp_path):
    repo.write("pay.py", CODE)
    repo.commit()
    tab = visit(repo)
    tab.goto("/memories")
    expect(tab.get_by_role("heading", name="No memories yet")).to_be_visible()

    old = save(project, "Webhooks wait a minute")
    backoff = save(project, "Webhooks back off", anchors="retry_delay", tags="Queue", supersedes=old)
    save(project, "Cobwebs are charged in cents", anchors="charge", memory_type="decision")
    save(project, "Answer briefly", global_=True)
    with codemoor.open(Folder(tmp_path / "shop").init().root) as shop:
        save(shop, "The shop has webhooks too")
    repo.replace("pay.py", "order.total", "order.net")
    tab.reload()
    expect(tab.locator("[data-summary]")).to_have_text("3 memories")

    tab.keyboard.press("/")
    tab.keyboard.type("web")
    expect(titles(tab)).to_have_text(["Webhooks back off"])
    assert tab.url.endswith("/memories?q=web")
    tab.get_by_label("Status").select_option("superseded")
    expect(titles(tab)).to_have_text(["Webhooks wait a minute"])
    tab.get_by_label("Status").select_option("stale")
    tab.get_by_role("link", name="Drop the filters").click()
    tab.get_by_label("Workspace").select_option(label="shop")
    expect(titles(tab)).to_have_text(["The shop has webhooks too"])
    titles(tab).click()
    expect(tab.get_by_label("Details")).to_contain_text("shop")

    for query, found in {
        "status=changed": ["Cobwebs are charged in cents"],
        "type=decision": ["Cobwebs are charged in cents"],
        "tag=queue": ["Webhooks back off"],
        "q=retry_d": ["Webhooks back off"],
        "q=(": [],
        "author=Nobody": [],
        "author=Test+Author&workspace=global": ["Answer briefly"],
        "workspace=all&q=WEBH": ["The shop has webhooks too", "Webhooks back off"],
        "workspace=all&status=active&q=webh&offset=900": ["Webhooks back off"],
        "workspace=all&status=unchecked&q=webh": ["The shop has webhooks too"],
    }.items():
        tab.goto(f"/memories?{query}")
        assert sorted(lines_of(titles(tab))) == found, query
    assert tab.goto("/memories?status=odd").status == 400
    assert tab.goto("/memories/nothing").status == 404

    tab.goto("/memories")
    tab.get_by_role("searchbox").fill("back of")
    tab.keyboard.press("Enter")
    expect(tab.locator(".memory:focus h2")).to_have_text("Webhooks back off")
    tab.keyboard.press("Enter")
    tab.wait_for_url(f"**/memories/{backoff}")


def test_meaning_paging_and_late_replies(model, repo, project, visit):
    save(project, "The physician prescribed antibiotics")
    for number in range(31):
        save(project, f"Shard {number} is in rack {number}")
    tab = visit(repo)
    tab.goto("/memories")
    for key in "jjjk":
        tab.keyboard.press(key)
    expect(tab.locator(".memory").nth(1)).to_be_focused()
    on_page_one = lines_of(titles(tab))
    tab.keyboard.press("n")
    expect(tab.get_by_label("Pages")).to_contain_text("31 to 32 of 32")
    assert len({*on_page_one, *lines_of(titles(tab))}) == 32

    held = []
    tab.route("**/memories?q=shard&*", lambda route: held.append(route))
    with tab.expect_request("**/memories?q=shard&*"):
        tab.get_by_role("searchbox").fill("shard")
    with tab.expect_event("requestfailed"):
        tab.get_by_role("searchbox").fill("doctor gave medicine")
    expect(titles(tab)).to_have_text(["The physician prescribed antibiotics"], timeout=20_000)
    expect(tab.get_by_role("heading", name="Related")).to_be_visible()


def test_a_memory_with_its_code_links_and_history(repo, project, visit):
    repo.write("pay.py", CODE)
    repo.commit()
    commits = [repo.git("rev-parse", "HEAD")[:8]]

    def change(old, new, subject):
        repo.replace("pay.py", old, new)
        commits.append(repo.commit(subject).git("rev-parse", "HEAD")[:8])

    basis = save(project, HOSTILE, title="<b>Basis</b>", tags="<i>")
    note = save(
        project,
        "The delay doubles",
        anchors="retry_delay",
        rationale="The bank throttles us",
        related_to=[{"target_id": basis, "relationship_type": "depends_on"}],
    )
    project.edit(note, content="The delay grows")
    change("2 **", "3 **", "Triple it")
    project.verify(note, confirm=True)
    change("3 **", "4 **", "Wait longer")
    tab = visit(repo, viewport={"width": 680, "height": 800})
    tab.goto(f"/memories/{note}")
    assert lines_of(tab.get_by_label("Text", exact=True).locator(".prose")) == [
        "The delay grows",
        "The bank throttles us",
    ]
    assert lines_of(tab.locator(".anchor :is(.removed, .added) code")) == ["return 3 ** attempt", "return 4 ** attempt"]
    now = tab.locator(".anchor figure").last
    assert lines_of(now.locator(".line")) == ["1 def retry_delay(attempt):", "2 return 4 ** attempt"]
    expect(tab.get_by_role("link", name="pay.py::retry_delay")).to_have_attribute(
        "href", "/map?node=pay.py%3A%3Aretry_delay"
    )
    assert lines_of(tab.locator(".timeline li")) == [
        f"The code changed pay.py::retry_delay {commits[2]} Wait longer",
        f"Confirmed just now pay.py::retry_delay {commits[1]} on main",
        f"The code changed pay.py::retry_delay {commits[1]} Triple it",
        "Edited just now or earlier It said before: The delay doubles",
        f"Saved just now {commits[0]} on main",
    ]
    assert lines_of(tab.locator(".links li")) == ["→ This note depends on unchecked <b>Basis</b>"]

    save(project, "Start again", supersedes=basis)
    tab.get_by_role("link", name="<b>Basis</b>").click()
    expect(tab.locator(".prose")).to_have_text(HOSTILE.replace("\u202e", "\ufffd"))
    assert sorted(lines_of(tab.locator(".links li"))) == [
        "← Depends on this note changed The delay grows",
        "← Supersedes this note unchecked Start again",
    ]
    assert lines_of(tab.locator(".timeline li")) == ["Superseded just now by Start again", "Saved just now"]
    for address in (tab.url, "/memories?status=superseded"):
        tab.goto(address)
        assert tab.locator("main :is(script, img, b, i)").count() == 0
        assert tab.evaluate("document.documentElement.scrollWidth") == 680


def test_deciding_on_a_shared_and_a_global_memory(repo, project, visit):
    repo.write("pay.py", CODE)
    repo.commit()
    shared, everywhere = save(project, "In cents", anchors="charge"), save(project, "Answer briefly", global_=True)
    project.share(shared)
    repo.replace("pay.py", "order.total", "order.net")
    tab = visit(repo)
    tab.goto(f"/memories/{shared}")
    expect(tab.locator(".byline")).to_contain_text("from the repository")
    tab.keyboard.press("c")
    expect(tab.locator(".timeline strong")).to_have_text(["Confirmed", "The code changed", "Saved"])
    assert project.show(shared).status == "active"

    tab.goto(f"/memories/{everywhere}")
    expect(tab.get_by_label("Details")).to_contain_text("Global")
    tab.keyboard.press("x")
    tab.keyboard.press("y")
    expect(titles(tab)).to_have_text(["In cents"])
