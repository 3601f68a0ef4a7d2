import pytest
from support import configure, ids, tiny_model

import codemoor


def found(project, query, **options):
    return [hit.symbol or hit.path for hit in project.search(query, **options).hits]


def test_meaning_finds_code_that_shares_no_word_with_the_query(payments, model, project):
    payments.write("src/pictures.rs", "fn shrink_image(image: &Image) -> Thumbnail {\n    image.resize(64, 64)\n}\n")
    result = project.search("make photos smaller")
    assert (result.hits[0].symbol, result.pending, result.warnings) == ("src/pictures.rs::shrink_image", 0, [])


def test_without_the_model_keywords_work_and_the_reply_says_so(payments, project):
    result = project.search("dedupe")
    hit = result.hits[0]
    assert (hit.symbol, hit.start_line, hit.end_line) == ("src/payments/webhooks/delivery.rs::dedupe_key", 6, 9)
    assert result.pending > 0
    assert result.warnings == [
        "Keywords only: the embedding model is not downloaded (`codemoor index` fetches it once)."
    ]


def test_several_queries_each_get_their_best_hit(payments, project):
    assert {name.rpartition("::")[2] for name in found(project, ["dedupe key", "legacy refund"], max_results=2)} == {
        "dedupe_key",
        "legacy_refund",
    }


def test_offset_continues_the_list(payments, project):
    first = project.search("ledger", max_results=2)
    assert (
        found(project, "ledger", max_results=2, offset=first.next_offset) == found(project, "ledger", max_results=4)[2:]
    )


def test_a_large_project_answers_before_its_vectors_are_done(repo, model, project):
    repo.write("many.py", "".join(f"def handler_{number}():\n    return {number}\n" for number in range(300)))
    result = project.search("handler 217")
    assert result.hits[0].symbol == "many.py::handler_217"
    assert 0 < result.pending < 300
    assert project.index().pending == 0
    assert repo.json("search", "handler")["pending"] == 0


def test_vectors_of_different_models_never_mix(payments, tmp_path):
    note = payments.json("memorize", "retry the webhook")["memory"]
    for width, seed in ((768, 1), (384, 2), (384, 3)):
        configure(f"embedding_model = '{tiny_model(tmp_path / 'tiny', width, seed)}'")
        with codemoor.open(payments.root) as project:
            assert project.status().pending > 0
            assert project.search("dedupe key").warnings == []
            assert project.status().pending == 0
            assert ids(project.remember("webhook").memories) == [note["id"]]


def test_a_broken_model_costs_neither_a_save_nor_a_search(payments, tmp_path):
    (tiny_model(tmp_path / "tiny", 8, 1) / "model.onnx").write_bytes(b"cut off")
    configure(f"embedding_model = '{tmp_path / 'tiny'}'")
    note = payments.json("memorize", "Webhooks are retried for three days")["memory"]
    recalled = payments.json("remember", "webhook")
    assert ids(recalled["memories"]) == [note["id"]]
    assert "not working" in recalled["warnings"][0]
    assert "dedupe_key" in payments.text("search", "dedupe")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"query": " "}, "query is empty"),
        ({"query": ["q"] * 11}, "limit is 10"),
        ({"query": "q" * 5000}, "limit is 2,000"),
        ({"query": "q", "max_results": 1_000_000}, "limit is 50.*offset"),
        ({"query": "q", "offset": -1}, "0 or more"),
    ],
)
def test_bad_searches_are_refused(options, message, project):
    with pytest.raises(codemoor.InputError, match=message):
        project.search(**options)


def test_an_empty_project_has_no_hits(repo):
    assert repo.text("search", "anything").startswith("No code matches")
