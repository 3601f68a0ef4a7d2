"""What a review says of a change's symbols, reach, tests and notes."""

import pytest
from support import agent_in

import codemoor

PRICES = """
    RATE = 20

    def net(amount):
        return amount - amount * RATE // 100

    def rounded(amount, step):
        remainder = amount % step
        return amount - remainder if remainder < step / 2 else amount + step - remainder

    class Basket:
        size = 3

        def total(self, amounts):
            return sum(net(amount) for amount in amounts)
"""


@pytest.fixture
def shop(repo):
    repo.write("shop/__init__.py", "")
    repo.write("shop/prices.py", PRICES)
    repo.write(
        "shop/web.py",
        """
        from fastapi import FastAPI
        from shop.prices import Basket

        app = FastAPI()

        @app.get("/total")
        def show_total():
            return Basket().total([1])
        """,
    )
    repo.write("tests/conftest.py", "from shop.web import show_total\n\ndef page():\n    return show_total()\n")
    repo.write("tests/test_a_page.py", "def test_page(page):\n    assert page\n")
    repo.write("tests/test_basket.py", "from shop.prices import Basket\n\ndef test_sum():\n    Basket().total([])\n")
    repo.write("tests/test_net.py", "from shop.prices import net\n\ndef test_net():\n    assert net(5)\n")
    repo.write("tests/test_other.py", "def test_nothing():\n    assert 1\n")
    return repo.commit()


def changes(review):
    return {one.symbol: one.change for one in review.symbols}


def test_a_branch_is_reviewed_with_its_uncommitted_and_untracked_work(shop, project):
    shop.git("switch", "-qc", "work")
    shop.replace("shop/prices.py", "// 100", "// 10")
    shop.commit()
    shop.write("shop/tax.py", "def due():\n    return 1\n")
    review = project.review()
    assert changes(review) == {"shop/prices.py::net": "changed", "shop/tax.py::due": "added"}
    assert [(node.id, node.depth) for node in review.affected] == [
        ("shop/web.py::GET /total", 3),
        ("shop/prices.py::Basket::total", 1),
        ("shop/web.py::show_total", 2),
    ]
    assert [test.symbol for test in review.tests] == [
        "tests/test_net.py::test_net",
        "tests/test_basket.py::test_sum",
        "tests/test_a_page.py::test_page",
    ]
    assert changes(project.review(since="HEAD")) == {"shop/tax.py::due": "added"}
    assert changes(project.review(paths=["shop/prices.py"])) == {"shop/prices.py::net": "changed"}
    assert project.review(paths=["tests"]).files == []
    with pytest.raises(codemoor.InputError, match="No file matches shpo"):
        project.review(paths=["shpo"])


def test_a_route_is_reached_from_its_handler(shop, project):
    shop.replace("shop/web.py", "[1]", "[2]")
    review = project.review()
    assert changes(review) == {"shop/web.py::show_total": "changed"}
    assert [node.id for node in review.affected] == ["shop/web.py::GET /total"]


def test_layout_and_comments_change_no_symbol(shop, project):
    shop.replace("shop/prices.py", "def net(amount):", 'def net(\n    amount,\n):\n    """After tax."""\n    # Whole.')
    shop.replace("shop/prices.py", "RATE = 20", "# Per cent.\nRATE = 2_0")
    review = project.review()
    assert (review.files, review.symbols, review.affected, review.tests) == (["shop/prices.py"], [], [], [])


def test_moves_renames_and_members(shop, project):
    source = shop.read("shop/prices.py")
    function = source[source.index("def rounded") : source.index("class Basket")]
    shop.replace("shop/prices.py", function, "")
    shop.write("shop/maths.py", function.replace("rounded", "to_step"))
    shop.replace("shop/prices.py", "    def total", "    def clear(self):\n        pass\n\n    def total")
    shop.git("mv", "tests/test_other.py", "tests/test_rest.py")
    review = project.review()
    assert changes(review) == {
        "shop/maths.py::to_step": "moved",
        "shop/prices.py::Basket::clear": "added",
        "tests/test_rest.py::test_nothing": "moved",
    }
    assert review.symbols[0].moved_from == "shop/prices.py::rounded"
    shop.commit()
    shop.replace("shop/prices.py", "size = 3", "size = 4")
    (shop.root / "shop/maths.py").unlink()
    assert changes(project.review()) == {"shop/maths.py::to_step": "removed", "shop/prices.py::Basket": "changed"}


def test_a_syntax_error_removes_nothing(shop, project):
    shop.replace("shop/prices.py", "def net(amount):", "def net(amount:\n    ((")
    review = project.review()
    assert "removed" not in changes(review).values()
    assert not review.left_behind
    assert "shop/prices.py (syntax error" in review.unchecked[0]


def test_notes_that_the_change_concerns_come_first(shop, project):
    def save(content, **options):
        return project.memorize(content, **options).memory.id

    old = save("`rounded` goes down below half a step.", evidence=[{"path": "shop/prices.py", "lines": "8"}])
    shop.replace("shop/prices.py", "step / 2 else", "step / 3 or step < 2 else")
    shop.commit()
    assert project.show(old).status == "changed"
    false = save("`net` divides by 100.", evidence=[{"path": "shop/prices.py", "quote": "RATE // 100"}])
    rule = save("Never use floats in `net`.", source="user_confirmed")
    triggered = save("Tell accounting about new prices.", triggers=[{"path": "shop/**"}])
    save("Never let `show_total` write.", source="user_confirmed")
    save("Bump the version of the schema.", triggers=[{"path": "migrations/**"}])
    shop.replace("shop/prices.py", "// 100", "// 1000")
    review = project.review()
    assert ([memory.id for memory in review.memories], review.doubtful) == ([false, rule, triggered], [false])
    text = shop.text("review")
    assert text.index(false) < text.index("RATE // 1000") < text.index(rule) < text.index("Symbols:")


@pytest.mark.anyio
async def test_a_large_change_is_counted_and_not_listed(repo):
    def write(value):
        for number in range(30):
            functions = (f"def step_{number}_{at}():\n    return {value}\n" for at in range(12))
            repo.write(f"lib/part_{number}.py", "\n".join(functions))

    write(1)
    repo.commit()
    write(2)
    async with agent_in(repo, "--tools", "map") as agent:
        text = await agent.text("review")
    assert len(repo.json("review")["symbols"]) == 360
    assert len(text) < 4_000
    assert text.endswith(f"… and {360 - 12 * text.count('changed lib/')} more")
