import pytest
from support import Folder, configure, ids, tiny_model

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
        ({"query": "q", "offset": -1}, "from 0 to"),
        ({"query": "q", "offset": 10**20}, "from 0 to"),
        ({"query": "q", "mode": "sideways"}, "code, docs, text, commits, all"),
        ({"query": "q", "threshold": 2}, "from 0 to 1"),
    ],
)
def test_bad_searches_are_refused(options, message, project):
    with pytest.raises(codemoor.InputError, match=message):
        project.search(**options)


def test_an_empty_project_has_no_hits(repo):
    assert repo.text("search", "anything").startswith("No code matches")


@pytest.fixture
def mixed(repo):
    repo.write("src/retry.py", "def backoff(attempt):\n    return 2**attempt\n")
    repo.write("web/retry.tsx", "export function backoff(attempt) {\n  return attempt;\n}\n")
    repo.write("tools/retry.pl", "sub backoff { 1 }\n")
    repo.write("deploy.yaml", "backoff: 3\n")
    repo.write(
        "README.md",
        "# Guide\n\n## Install\nUse pip.\n```\n# not a heading\n```\n\nRetries\n-------\nA backoff is used.\n",
    )
    return repo


@pytest.mark.parametrize(
    ("options", "paths"),
    [
        ({}, "README.md deploy.yaml src/retry.py tools/retry.pl web/retry.tsx"),
        ({"mode": "code"}, "src/retry.py tools/retry.pl web/retry.tsx"),
        ({"mode": "docs"}, "README.md"),
        ({"mode": "text"}, "deploy.yaml tools/retry.pl"),
        ({"language": "TS"}, "web/retry.tsx"),
        ({"language": "perl"}, "tools/retry.pl"),
        ({"paths": ["src", "*.yaml"]}, "deploy.yaml src/retry.py"),
        ({"paths": "src", "language": "go"}, ""),
    ],
)
def test_modes_and_filters(options, paths, mixed, project):
    assert sorted(hit.path for hit in project.search("backoff", **options).hits) == paths.split()


def test_markdown_is_cut_by_heading(mixed, project):
    sections = [project.search(query, mode="docs").hits[0] for query in ("heading", "backoff")]
    assert [(hit.signature, hit.start_line, hit.end_line) for hit in sections] == [
        ("Guide > Install", 1, 7),
        ("Guide > Retries", 9, 11),
    ]


def test_code_outside_any_symbol_is_found(repo, project):
    repo.write("main.py", "def f(): ...\n\nif __name__ == '__main__':\n    install_signal_handlers()\n")
    hit = project.search("signal handlers").hits[0]
    assert (hit.symbol, hit.start_line, hit.end_line) == (None, 3, 4)


def test_a_long_function_gives_the_part_that_matched_at_each_detail_level(repo, project):
    body = [f"    step({number})\n" for number in range(300)]
    body[250] = "    purge_expired_coupons()\n"
    repo.write("long.py", "def nightly():\n" + "".join(body))
    brief, partial, full = (
        project.search("expired coupons", detail_level=level).hits[0] for level in ("signatures", "partial", "full")
    )
    assert (brief.symbol, brief.signature, brief.snippet) == ("long.py::nightly", "def nightly()", "")
    assert (brief.start_line, brief.end_line) == (1, 301)
    assert partial.start_line <= 252 <= partial.end_line < partial.start_line + 80
    assert "purge_expired_coupons" in partial.snippet and len(partial.snippet.splitlines()) == 10
    assert (full.start_line, full.end_line, full.snippet) == (1, 301, repo.read("long.py").rstrip())
    assert len(project.search("step").hits) == 1


def test_a_threshold_drops_weak_hits(payments, model, project):
    assert found(project, "dedupe_key", threshold=0.5)[0].endswith("dedupe_key")
    assert found(project, "migration of birds in autumn", threshold=0.5) == []


def test_a_definition_outranks_its_uses_and_its_tests(repo, project):
    repo.write("tests/test_limiter.py", "def test_rate_limiter():\n    assert RateLimiter() == RateLimiter()\n")
    repo.write("app/views.py", "def view():\n    return RateLimiter(RateLimiter.default)\n")
    repo.write("app/core.py", "class RateLimiter:\n    pass\n")
    assert found(project, "RateLimiter") == [
        "app/core.py::RateLimiter",
        "app/views.py::view",
        "tests/test_limiter.py::test_rate_limiter",
    ]
    assert found(project, "tests of the rate limiter")[0].startswith("tests/")


@pytest.mark.parametrize("query", ["pve-01", "don't", "a::b", "src/x.py", "C++", '"', "(", "*", "NOT"])
def test_a_query_is_plain_text(query, repo, project):
    repo.write("notes.txt", f"Watch for {query} here\n")
    repo.write("other.txt", "Something else in C\n")
    assert found(project, query)[0] == "notes.txt"


def test_commit_messages_are_searched_on_request(mixed, model, project):
    mixed.commit("Add the first modules")
    mixed.write("src/cart.py", "x = 1\n")
    mixed.commit("Stop charging customers twice\n\nThe gateway resends events.")
    hit = project.search("duplicate payments", mode="commits").hits[0]
    assert (hit.kind, hit.path, hit.signature[:12]) == ("commit", "src/cart.py", mixed.git("rev-parse", "HEAD")[:12])
    assert "The gateway resends events." in hit.snippet
    assert [
        hit.snippet[:7] for hit in project.search(["customers", "modules"], mode="commits", paths="*.tsx").hits
    ] == ["Add the"]
    assert all(hit.kind != "commit" for hit in project.search("charging customers twice").hits)


def test_commits_need_a_repository(tmp_path):
    refused = Folder(tmp_path / "plain").run("search", "x", "--mode", "commits")
    assert (refused.returncode, "not a git repository" in refused.stderr) == (2, True)


def test_meaning_is_found_among_more_vectors_than_are_compared_exactly(repo, model, project):
    repo.write("many.py", "".join(f"def step_{number}(): ...\n" for number in range(1600)))
    repo.write("z.py", "def shrink_image(image):\n    return image.resize(64, 64)\n")
    project.index()
    assert found(project, "make photos smaller")[0] == "z.py::shrink_image"
