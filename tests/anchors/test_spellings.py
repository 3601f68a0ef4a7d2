"""Code named as each language's developers write it."""

import pytest

SOURCES = {
    "cart.rb": "module Shop\n class Cart\n  def save; end\n  def save!; end\n  def paid_up?; save!; end\n end\nend\n",
    "conn.go": "package wire\ntype Conn struct{}\nfunc (c *Conn) Close() {}\nfunc Dial(c *Conn) { c.Close() }\n",
    "Cargo.toml": '[package]\nedition = "2021"\nname = "my-crate"\n\n[[bin]]\nname = "io"\n',
    "src/stack.rs": """
        pub struct Stack<T>(T);
        impl<T> Stack<T> { pub fn new() {} }
        impl Debug for Side { fn fmt() {} }
        impl Display for Side { fn fmt() {} }
        macro_rules! bail_out { () => {} }
    """,
    "Store.java": "class Store { void put(String key) {} void put(String key, int to) {} void args() {} }",
    "text.hpp": "namespace shop {\nnamespace detail {\nvoid split() {}\n}\n}\n",
    "Till.cs": "namespace Shop.Front;\nclass Till { void Open() {} }\n",
    "toaster.tsx": "export const Toaster = () => <div />\n",
    "types.ts": "export type Toaster = string\n",
    "site.css": ".log { color: red }\n",
}
SPELLINGS = {
    "Shop::Cart#save!": "cart.rb::Shop::Cart::save!",
    "Cart#save": "cart.rb::Shop::Cart::save",
    "paid_up?": "cart.rb::Shop::Cart::paid_up?",
    "(*Conn).Close": "conn.go::Conn::Close",
    "wire.(*Conn).Close": "conn.go::Conn::Close",
    "(*wire.Conn).Close": "conn.go::Conn::Close",
    "wire.Dial": "conn.go::Dial",
    "my_crate::Stack::new": "src/stack.rs::Stack::new",
    "my_crate::stack::Stack": "src/stack.rs::Stack",
    "bail_out!": "src/stack.rs::bail_out",
    "Store#put(String, int)": "Store.java::Store::put(String,int)",
    "shop::detail::split": "text.hpp::split",
    "Shop.Front.Till.Open": "Till.cs::Till::Open",
    "<Toaster>": "toaster.tsx::Toaster",
    "<Toaster />": "toaster.tsx::Toaster",
}
IN_BACKTICKS = {
    "::Shop::Cart": "cart.rb::Shop::Cart",
    "#save!": "cart.rb::Shop::Cart::save!",
    "Stack::<Vec<T>>::new": "src/stack.rs::Stack::new",
    "<Side as fmt::Debug>::fmt": "src/stack.rs::Side::fmt(Debug)",
}


@pytest.fixture(autouse=True)
def sources(repo):
    for path, source in SOURCES.items():
        repo.write(path, source)


def bound(project, content="A note", **options):
    return [anchor.symbol for anchor in project.memorize(content, **options).memory.anchors]


def test_a_spelling_means_the_same_in_the_text_as_an_anchor_and_in_the_graph(project):
    for written, symbol in (SPELLINGS | IN_BACKTICKS).items():
        assert bound(project, f"Mind that `{written}` is slow") == [symbol], written
        assert bound(project, anchors=[written]) == project.graph("get-node", node_id=written).subjects == [symbol]
    for written, symbol in SPELLINGS.items():
        assert bound(project, f"Mind that {written} is slow") == [symbol], written


def test_what_surrounds_a_name_is_left_out(project):
    for content, symbol in {
        'Mount `<Toaster at="top">` once': "toaster.tsx::Toaster",
        "Never copy a `*Conn`": "conn.go::Conn",
        "Who calls wire.Dial?": "conn.go::Dial",
        "Prefer Cart#save!": "cart.rb::Shop::Cart::save!",
        "It wraps super::Stack": "src/stack.rs::Stack",
    }.items():
        assert bound(project, content) == [symbol], content


def test_other_peoples_code_and_placeholders_are_not_bound(project):
    for written in (
        "net.Dial",
        "(*net.Conn).Close",
        "wire.Close",
        "io::Stack",
        "std::split",
        "<Till>",
        "#Dial",
        "super.args",
    ):
        assert bound(project, f"Mind `{written}` and {written} here") == [], written
    assert bound(project, "Pass `*args`, and ignore `*.log`") == []


def test_the_structural_search_takes_them_too(project):
    for written in ("Shop::Cart#save!", "Cart#save", "(*Conn).Close"):
        assert [hit.symbol for hit in project.grep(symbol=written).hits] == [SPELLINGS[written]]
    assert [hit.symbol for hit in project.grep(references="Cart#save!").hits] == [SPELLINGS["paid_up?"]]
