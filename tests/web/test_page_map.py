"""The map, in a real browser."""

import random
from itertools import combinations
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

_OVERFLOWING_LABELS = """modules => modules.filter(module => [...module.querySelectorAll(".name, .detail")].some(
    text => text.getBoundingClientRect().right > module.querySelector(".box").getBoundingClientRect().right)).length"""


@pytest.fixture
def shop(repo, project):
    repo.write("shop/api/views.py", "from shop.orders.cart import total\n\ndef show():\n    return total([])\n")
    repo.write("shop/api/other.py", "def show(thing):\n    return thing.total()\n")
    repo.write(
        "shop/orders/cart.py", "from shop.money import cents\n\ndef total(items):\n    return cents(len(items))\n"
    )
    repo.write("shop/orders/old.py", "def refund(order):\n    return order.paid - order.fee\n")
    repo.write("shop/money.py", "def cents(amount):\n    return amount * 100\n")
    repo.write("shop/tests/test_api.py", "from shop.api.views import show\n\ndef test_show():\n    show()\n")
    repo.commit()
    project.memorize("<script>alert(1)</script> counts items", anchors=["total"])
    project.memorize("Refunds keep the fee", anchors=["refund"])
    project.memorize("Amounts are whole cents", anchors=["cents"])
    return repo


def words(locator):
    return [" ".join(text.split()) for text in locator.all_inner_texts()]


def arrows(tab, selector=""):
    found = tab.locator(f".broad .arrow{selector}")
    return sorted(found.evaluate_all("all => all.map(one => `${one.dataset.source} ${one.dataset.target}`)"))


def test_clicks_lead_from_the_picture_down_to_a_note(shop, visit):
    tab = visit(shop)
    tab.goto("/map")
    assert words(tab.locator("#modules li")) == [
        "api/ 2 files",
        "orders/ 2 files 2 notes",
        "money.py 1 note",
        "tests/ 1 file",
    ]
    assert tab.locator(".broad .name").all_text_contents() == ["tests/", "api/", "orders/", "money.py"]
    assert tab.locator(".broad .recedes .name").all_text_contents() == ["tests/"]

    tab.locator('.broad [data-module="shop/orders"]').focus()
    assert (arrows(tab, ".in"), arrows(tab, ".out")) == (["shop/api shop/orders"], ["shop/orders shop/money.py"])
    expect(tab.locator('.broad [data-module="shop/tests"]')).to_have_css("opacity", "0.25")
    tab.keyboard.press("Enter")
    tab.locator('.broad [data-module="shop/orders/cart.py"]').click()
    tab.wait_for_url("**/*cart.py")
    assert words(tab.locator("#uses li")) == ["shop/money.py 1 note"]
    assert words(tab.locator("#users li")) == ["shop/api/views.py"]

    tab.get_by_role("link", name="total", exact=True).click()
    tab.wait_for_url("**/*total")
    assert tab.locator(".line code").all_text_contents() == ["def total(items):", "    return cents(len(items))"]
    assert words(tab.locator("#notes li")) == ["<script>alert(1)</script> counts items"]
    assert tab.locator("#notes a").get_attribute("href").startswith("/memories/")
    assert words(tab.locator("#uses li")) == ["cents shop/money.py 1 note"]
    assert words(tab.locator("#users li")) == ["show shop/api/views.py", "shop/api/views.py imports"]
    assert words(tab.locator("#users .remark")) == ["1 unresolved call with this name may also lead here."]
    tab.keyboard.press("u")
    expect(tab.locator("h1")).to_have_text("cart.py")


def test_the_map_follows_edits_and_takes_any_name(shop, visit):
    tab = visit(shop)
    tab.goto("/map")
    (shop.root / "shop/orders/old.py").unlink()
    shop.replace("shop/orders/cart.py", "from shop.money import cents", "cents = int")
    shop.replace("shop/money.py", "100", "1000")
    tab.reload()
    assert arrows(tab) == ["shop/api shop/orders", "shop/tests shop/api"]
    assert words(tab.locator("#modules li:has(.changed)")) == [
        "orders/ 1 file 1 to check 2 notes",
        "money.py 1 to check 1 note",
    ]

    for node, status, heading, items in [
        ("shop/orders/", 200, "orders", ["Refunds keep the fee stale", "<script>alert(1)</script> counts items"]),
        ("shop/orders/old.py::refund", 200, "shop/orders/old.py::refund", ["Refunds keep the fee stale"]),
        ("shop/money.py:2", 200, "cents", ["Amounts are whole cents changed"]),
        ("show", 200, "show", ["show shop/api/other.py", "show shop/api/views.py"]),
        ("shop/money.py::total", 200, "shop/money.py::total", ["total shop/orders/cart.py 1 note"]),
        ("TOTAL", 200, "total", ["<script>alert(1)</script> counts items"]),
        ("`Shop/Money.py::Cents`", 200, "cents", ["Amounts are whole cents changed"]),
        ("Api", 200, "api", []),
        ("Show", 200, "Show", ["show shop/api/other.py", "show shop/api/views.py"]),
        ("ord", 200, "ord", ["shop/orders 1 to check 2 notes"]),
        ("totla", 200, "totla", ["total shop/orders/cart.py 1 note"]),
        ("<b>nothing", 404, "<b>nothing", []),
    ]:
        answer = tab.goto(f"/map?node={quote(node)}")
        shown = words(tab.locator("#notes li, #candidates li"))
        assert (answer.status, tab.inner_text("h1"), shown) == (status, heading, items)
    assert tab.goto("/map?node=../elsewhere").status == 400


def test_u_climbs_past_folders_that_hold_nothing_but_a_folder(repo, visit):
    for path in ("src/shop/api/views.py", "src/shop/money.py", "tests/test_money.py"):
        repo.write(path, "import os\n")
    tab = visit(repo)
    tab.goto("/map?node=src/shop/api/views.py")
    for heading in ("api", "shop", "repo"):
        with tab.expect_navigation():
            tab.keyboard.press("u")
        expect(tab.locator("h1")).to_have_text(heading)
    (repo.root / "tests/test_money.py").unlink()
    tab.reload()
    expect(tab.locator("h1")).to_have_text("shop")
    expect(tab.locator("[data-key=u]")).to_have_count(0)


def test_a_tangle_of_cycles_stays_readable(repo, visit):
    chance, names = random.Random(0), [f"module_{number}{'_long' * (number % 7)}" for number in range(45)]
    for name in names:
        repo.write(f"{name}.py", "".join(f"import {other}\n" for other in chance.sample(names, 8)))
    tab = visit(repo)
    tab.goto("/map")
    for width in (1366, 360, 680):
        tab.set_viewport_size({"width": width, "height": 800})
        modules = tab.locator(".module:visible")
        boxes = modules.evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")
        assert len(boxes) == 24
        for one, other in combinations(boxes, 2):
            assert one["right"] < other["left"] or one["bottom"] < other["top"]
        assert modules.evaluate_all(_OVERFLOWING_LABELS) == 0
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
    hidden, total = len(arrows(tab, ".weak")), len(arrows(tab))
    assert total - hidden == 26
    expect(tab.locator(".slim figcaption")).to_contain_text(f"{hidden} of {total} are hidden")
    tab.locator(".rest:visible").click()
    expect(tab.locator("#modules li")).to_have_count(22)


def test_a_reference_is_marked_among_the_users(repo, visit):
    repo.write("a.py", "def guard(): ...\ndef app():\n    return [guard]\n")
    tab = visit(repo)
    tab.goto("/map?node=" + quote("a.py::guard"))
    assert words(tab.locator("#users li")) == ["app a.py references"]
