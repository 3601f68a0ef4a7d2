"""An empty answer of the graph says whether calls were read at all."""

import json

import pytest

from codemoor.api.render.code import graph_reply

RUBY = "def total\n  tax\nend\n\ndef tax\n  1\nend\n"


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [
        ("get-relationships", {"node_id": "tax"}),
        ("find-path", {"source_id": "total", "target_id": "tax"}),
        ("overview", {}),
    ],
)
def test_a_question_about_calls_in_ruby_checks_nothing(repo, project, operation, arguments):
    repo.write("bill.rb", RUBY)
    result = project.graph(operation, **arguments)
    page = graph_reply(result)
    assert result.checked_nothing and page.head.startswith("Nothing was checked: calls and imports are not read in")
    assert "ruby" in page.head.splitlines()[0] and "Unresolved" not in str(page)


def test_the_command_line_and_its_json_say_so(repo):
    repo.write("bill.rb", RUBY)
    asked = ("graph", "get-relationships", "--node-id", "tax")
    assert repo.run(*asked).stdout.startswith("Nothing was checked") and repo.run(*asked).returncode == 4
    assert json.loads(repo.run(*asked, "--json").stdout)["coverage"] == "none"


def test_an_impact_in_ruby_goes_by_name(repo):
    repo.write("bill.rb", RUBY)
    assert repo.text("graph", "impact", "--node-id", "tax").splitlines() == [
        "Partly checked: uses are not resolved in 1 ruby file.",
        "bill.rb::tax has 1 possible use by name, and no resolved one.",
        "Possible uses, by the name alone, likeliest first:",
        "  bill.rb::total  line 2",
    ]


def test_files_that_may_hide_a_caller_are_named_first(repo, project):
    repo.write("Tax.java", "class Tax { static int rate() { return 1; } }")
    assert graph_reply(project.graph("impact", node_id="rate")).head.startswith("No use of Tax.java::Tax::rate")
    repo.write("Bill.kt", "fun total() = Tax.rate()")
    repo.write("Cart.java", "class Cart { int sum( { Tax.rate() ")
    result = project.graph("impact", node_id="rate")
    assert result.unchecked == ["1 kotlin file", "part of Cart.java (syntax error or unknown syntax)"]
    assert result.coverage == "partial"
    assert graph_reply(result).head.startswith("Partly checked:")
    assert not project.graph("get-node", node_id="Bill.kt").checked_nothing
