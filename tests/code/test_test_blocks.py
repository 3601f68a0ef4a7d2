"""Test blocks are symbols, in the languages other than JavaScript and TypeScript."""

from graph_support import write_all

SUITES = {
    "cart_spec.rb": (
        """RSpec.describe Shop::Cart, type: :model do
          def helper; end
          context 'when empty' do
            it("adds") { add }
            it { is_expected.to be }
          end
          mailer.test("no test") { }
        end""",
        ["1-8 Shop::Cart", "2-2 helper", "3-6 Shop::Cart::when empty", "4-4 Shop::Cart::when empty::adds"],
    ),
    "cart_test.rb": ('class CartTest\n  test "adds" do\n  end\nend', ["1-4 CartTest", "2-3 CartTest::adds"]),
    "cart_test.exs": (
        'defmodule T do\n  describe "cart" do\n    test "adds" do\n    end\n    test "sums", do: 1\n  end\nend',
        ["1-7 T", "2-6 T::cart", "3-4 T::adds", "5-5 T::cart::sums"],
    ),
    "cart_spec.lua": (
        'describe("cart", function()\n  it("adds", function() end)\nend)',
        ["1-3 cart", "2-2 cart::adds"],
    ),
    "CartTest.php": (
        "<?php describe(\"cart\", function () {\n  it('adds', fn () => 1)->with([1]);\n});",
        ["1-3 cart", "2-2 cart::adds"],
    ),
    "CartTest.kt": (
        'class T : Spec({\n  "cart" should {\n    "adds" { }\n  }\n  test("a") { }\n  test("b").config(n = 1) { }\n})',
        ["1-7 T", "2-4 T::cart", "3-3 T::cart::adds", "5-5 T::a", "6-6 T::b"],
    ),
    "CartSpec.scala": (
        'class T {\n  test("a") { }\n  it should "b" in { }\n  "cart" should {\n    "adds" in { }\n  }\n}',
        ["1-7 T", "2-2 T::a", "3-3 T::b", "4-6 T::cart", "5-5 T::cart::adds"],
    ),
    "CartSpec.swift": ('describe("cart") {\n  it("adds") { }\n}', ["1-3 cart", "2-2 cart::adds"]),
    "CartSpec.hs": (
        'spec = describe "cart" $ do\n  it "adds" $ add',
        ["1-2 spec", "1-2 spec::cart", "2-2 spec::cart::adds"],
    ),
    "cart_test.cpp": (
        'TEST_CASE("adds", "[cart]") {\n  add();\n}\nTEST_CASE_METHOD(F, "sums") { }\nBOOST_AUTO_TEST_CASE(pays) { }',
        ["1-3 adds", "4-4 sums", "5-5 pays"],
    ),
}


def test_each_framework(repo, project):
    write_all(repo, {path: code + "\n" for path, (code, _) in SUITES.items()})
    found = {
        file.path: [f"{one.start_line}-{one.end_line} {one.symbol.partition('::')[2]}" for one in file.symbols]
        for file in project.signatures(list(SUITES)).files
    }
    assert found == {path: symbols for path, (_, symbols) in SUITES.items()}


def test_a_title_is_a_use_and_never_the_class_itself(repo, project):
    repo.write("cart.rb", "class Cart\n  def add; end\nend\n")
    repo.write("cart_spec.rb", "describe Cart do\n  it 'grows' do\n    subject.add\n  end\nend\n")
    result = project.graph("impact", node_id="Cart")
    assert result.subjects == ["cart.rb::Cart"]
    assert [use.source for use in result.possible_uses] == ["cart_spec.rb::Cart", "cart_spec.rb::Cart::grows"]
