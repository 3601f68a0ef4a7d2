"""Other ONNX models, and an embedding endpoint."""

import json
import time
from email.utils import formatdate

import numpy as np
import pytest
from support import RawServer, configure, ids, stored_bytes, tiny_model

import codemoor

CAR, BILL = "The car is parked outside", "Every invoice is kept for ten years"


def use_endpoint(service, more=""):
    configure(f"embedding_url = '{service.url}'\nembedding_model = 'nomic-embed-text'\n{more}")


def contents(repo, query):
    with codemoor.open(repo.root) as project:
        recall = project.remember(query)
    return [memory.content for memory in recall.memories], " ".join(recall.warnings)


def save(repo, *notes):
    with codemoor.open(repo.root) as project:
        for number, note in enumerate(notes):
            project.memorize(note, session=f"session {number}")


def test_an_endpoint_finds_by_meaning_with_its_key_and_prefixes(repo, service, monkeypatch):
    monkeypatch.setenv("MY_KEY", "made-up-key")
    use_endpoint(service, "embedding_key_env='MY_KEY'\nembedding_query_prefix='q: '\nembedding_passage_prefix='p: '")
    save(repo, CAR, BILL)
    recall = repo.json("remember", "automobile")
    assert ([memory["content"] for memory in recall["memories"]], recall["warnings"]) == ([CAR], [])
    assert set(service.inputs()) == {"width", f"p: {CAR}", f"p: {BILL}", "q: automobile"}
    sent = {(request.path, request.authorization, request.body["model"]) for request in service.requests}
    assert sent == {("/v1/embeddings", "Bearer made-up-key", "nomic-embed-text")}
    assert b"made-up-key" not in stored_bytes()


def test_an_index_is_embedded_in_batches_once(repo, service):
    repo.write("many.py", "".join(f"def handler_{chr(97 + n % 26) * (2 + n // 26)}(): ...\n" for n in range(70)))
    use_endpoint(service)
    assert repo.json("index")["pending"] == 0
    assert [len(request.body["input"]) for request in service.requests] == [1, 32, 32, 7]
    assert repo.json("index")["model_state"] == "ready"
    assert len(service.requests) == 5


def test_an_index_leaves_a_recall_nothing_to_embed_but_its_question(repo, service):
    repo.write("garage.py", "def park_car(): ...\n")
    use_endpoint(service)
    save(repo, "park_car needs a permit")
    repo.json("index")
    service.requests.clear()
    assert contents(repo, "permit") == (["park_car needs a permit"], "")
    assert service.inputs() == ["width", "permit"]


def test_an_endpoint_that_comes_back_is_not_sent_everything_again(repo, service, monkeypatch):
    monkeypatch.setattr("codemoor.retrieval.embedder._ENDPOINT_RETRY_SECONDS", 0)
    repo.write("garage.py", "def park_car(): ...\n")
    use_endpoint(service)
    save(repo, CAR, BILL)
    repo.json("index")
    with codemoor.open(repo.root) as project:
        project.remember("bill"), project.search("car")
        service.reply = (500, b"")
        assert project.remember("bill").warnings[0].startswith("Keywords only")
        service.reply = None
        service.requests.clear()
        assert project.remember("bill").warnings == project.search("car").warnings == []
    assert service.inputs() == ["width", "bill", "car"]


def test_vectors_of_different_models_behind_one_name_never_mix(repo, service):
    use_endpoint(service)
    save(repo, CAR, BILL)
    for service.width, service.shift in ((8, 0), (16, 0), (16, 1)):
        assert contents(repo, "bill") == ([BILL], "")
    with codemoor.open(repo.root) as project:
        project.remember("bill")
        service.width = 8
        recall = project.remember("invoice")
    assert recall.memories[0].content == BILL and "changed its model" in recall.warnings[0]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((404, {"error": {"message": "model not found"}}), '404 "model not found"; check the address'),
        ((500, b"<html>"), "500; try again later"),
        ((200, b"<html>"), "malformed"),
        ((200, {"data": [{"index": 0, "embedding": "AAAA"}]}), "malformed"),
        ((200, {"data": [{"index": 0, "embedding": []}]}), "malformed"),
        ((200, {"data": [{"index": 0, "embedding": [float("nan")]}]}), "malformed"),
        ((200, {"data": [{"index": 0, "embedding": [0, 0]}]}), "a vector of zeros"),
        ((200, {"error": "Unexpected endpoint"}), 'malformed reply "Unexpected endpoint"'),
        (None, "could not be reached"),
    ],
)
def test_keywords_carry_on_when_the_endpoint_fails(reply, message, repo, service):
    use_endpoint(service)
    service.reply = reply
    if not reply:
        service.stop()
    save(repo, CAR, BILL)
    found, warning = contents(repo, "invoice")
    assert found == [BILL] and warning.startswith("Keywords only") and message in warning
    with codemoor.open(repo.root) as project, pytest.raises(codemoor.CodemoorError, match="lacks vectors") as failure:
        project.index()
    assert message in str(failure.value)


@pytest.mark.parametrize(
    "alter",
    [
        lambda data: [{"embedding": data[0]["embedding"]}, *data[1:]][::-1],
        lambda data: [{**item, "index": item["index"] or None} for item in data],
        lambda data: [{"embedding": item["embedding"]} for item in data],
        lambda data: [{**item, "index": 0} for item in data],
    ],
    ids=["0 is left out", "0 is null", "no index", "always 0"],
)
def test_vectors_find_their_texts_however_they_are_numbered(alter, repo, service):
    save(repo, CAR, BILL, "A webhook is retried")
    use_endpoint(service)
    service.alter = alter
    assert [contents(repo, query) for query in ("automobile", "bill")] == [([CAR], ""), ([BILL], "")]


def test_batches_shrink_to_what_the_endpoint_takes(repo, service):
    repo.write("many.py", "".join(f"def handler_{chr(97 + n % 26) * (2 + n // 26)}(): ...\n" for n in range(35)))
    use_endpoint(service)
    service.most_inputs = 10
    assert repo.json("index")["pending"] == 0
    assert [len(request.body["input"]) for request in service.requests] == [1, 32, 16, 8, 8, 8, 8, 4]


def test_an_index_waits_as_long_as_a_busy_endpoint_asks(repo, service):
    save(repo, CAR)
    use_endpoint(service)
    with codemoor.open(repo.root) as project:
        date = int(time.time()) + 2
        service.refusals = [(503, formatdate(date, usegmt=True)), None, (429, "0.7"), (502, "soon")]
        assert project.index().warnings == []
    times = service.times
    assert service.inputs() == ["width", "width", CAR, CAR, CAR]
    assert times[1] >= date and times[3] - times[2] >= 0.7 and times[4] - times[3] >= 1


def test_a_search_waits_only_briefly_and_then_stays_away(repo, service, monkeypatch):
    monkeypatch.setattr("codemoor.retrieval.embedder._ENDPOINT_RETRY_SECONDS", 0)
    use_endpoint(service)
    save(repo, CAR, BILL)
    service.refusals = [(429, "0.1"), None, (503, "0.1")]
    assert contents(repo, "bill") == ([BILL], "")
    service.requests.clear()
    service.refusals = [None, (429, "40")]
    with codemoor.open(repo.root) as project:
        for _ in range(2):
            assert '429 "Slow down"; try again in 40 seconds' in project.remember("invoice").warnings[0]
        assert len(service.requests) == 2
        assert project.index().model_state == "ready"


def test_an_index_without_its_vectors_fails_and_the_next_one_goes_on(repo, service):
    save(repo, CAR)
    repo.write("garage.py", "def park_car(): ...\n")
    use_endpoint(service)
    service.refusals = [None, None, (429, "3600")]
    done = repo.run("index")
    assert (done.returncode, done.stdout) == (3, "")
    assert "try again in 3,600 seconds" in done.stderr
    assert repo.json("index")["pending"] == 0
    assert service.inputs().count(CAR) == 1


def test_an_index_may_do_without_a_model_only_when_it_is_told_to(repo, service, monkeypatch):
    assert repo.text("index").startswith("Indexed for keywords only")
    configure("embedding_model = 'someone/another-model'")
    with codemoor.open(repo.root) as project, pytest.raises(codemoor.CodemoorError, match="HF_HUB_OFFLINE is set"):
        project.index()
    monkeypatch.setenv("HF_HUB_OFFLINE", "0")
    monkeypatch.setenv("HF_ENDPOINT", service.url)
    configure("")
    done = repo.run("index")
    assert done.returncode == 3 and "Hugging Face could not be reached or refused" in done.stderr
    configure("embedding_model = 'none'")
    assert repo.text("index").startswith("Indexed for keywords only")


@pytest.mark.parametrize("answers_at_first", [False, True])
def test_an_endpoint_that_hangs_does_not_hold_up_a_save(answers_at_first, repo, service):
    save(repo, CAR)
    use_endpoint(service)
    service.hangs = lambda body: not answers_at_first or body["input"] != ["width"]
    started = time.monotonic()
    save(repo, BILL, "A webhook is retried")
    assert time.monotonic() - started < 8
    service.hangs = lambda body: False
    assert contents(repo, "bill") == ([BILL], "")


def test_a_backlog_does_not_turn_the_endpoint_off(repo, service):
    save(repo, CAR, BILL)
    use_endpoint(service)
    service.hangs = lambda body: len(body["input"]) > 1
    with codemoor.open(repo.root) as project:
        assert "`codemoor index` catches up" in project.remember("invoice").warnings[0]
        service.hangs = lambda body: False
        assert [memory.content for memory in project.remember("bill").memories] == [BILL]


def test_a_server_exits_while_the_endpoint_hangs(repo, service):
    save(repo, CAR, BILL)
    use_endpoint(service)
    service.hangs = lambda body: body["input"] != ["width"]
    with RawServer(repo) as server:
        server.call("remember")
        deadline = time.monotonic() + 20
        while len(service.requests) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        server.process.stdin.close()
        assert server.process.wait(10) == 0
    assert len(service.requests) == 2


def test_a_missing_key_is_named_and_nothing_is_sent(repo, service):
    use_endpoint(service, "embedding_key_env = 'NO_SUCH_KEY'")
    save(repo, BILL)
    assert "NO_SUCH_KEY is not set" in contents(repo, "invoice")[1]
    assert service.requests == []


def test_a_repository_cannot_name_an_endpoint(payments, service):
    payments.write(".codemoor.toml", f"embedding_url = '{service.url}'\nembedding_model = 'theirs'\n")
    assert "unknown setting 'embedding_url'" in payments.json("search", "webhook")["warnings"][0]
    assert service.requests == []


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("embedding_url = 'http://localhost:1/v1'", "needs embedding_model"),
        ("embedding_url = 'localhost:1'", "must be like http://"),
        ("voyage_url = 'http://me:secret@localhost:1'", "no password"),
        ("embedding_key_env = 'sk-123'", "not the key itself"),
        ("embedding_pooling = 'max'", "mean, cls"),
        ("recall_mode = 'slow'", "fast, local, accurate"),
    ],
)
def test_a_wrong_setting_is_explained(setting, message, repo):
    configure(setting)
    with pytest.raises(codemoor.InputError, match=message):
        codemoor.open(repo.root)


def model_with_synonyms(folder):
    """To it `settle` means `ledger`, and other words have nothing in common. It takes no token types and no mask."""
    import onnx

    graph = onnx.load(tiny_model(folder, 6, 1) / "model.onnx")
    graph.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(np.eye(6, dtype="f")[[0, 1, 2, 3, 4, 3]], "table"))
    graph.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.INT32
    onnx.save(graph, folder / "model.onnx")
    (folder / "1_Pooling").mkdir()
    return folder


def test_pooling_follows_the_model_unless_it_is_set(repo, tmp_path):
    folder = model_with_synonyms(tmp_path / "tiny")
    configure(f"embedding_model = '{folder}'")
    save(repo, "cron ledger")
    assert contents(repo, "settle") == (["cron ledger"], "")
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    assert contents(repo, "settle") == ([], "")
    configure(f"embedding_model = '{folder}'\nembedding_pooling = 'mean'")
    assert contents(repo, "settle") == (["cron ledger"], "")


def test_prefixes_reach_a_local_model_and_renew_its_vectors(repo, tmp_path):
    model = f"embedding_model = '{model_with_synonyms(tmp_path / 'tiny')}'\n"
    save(repo, "cron")
    for prefixes, found in (
        ("", []),
        ("embedding_passage_prefix = 'ledger '", ["cron"]),
        ("embedding_query_prefix = 'cron '", ["cron"]),
    ):
        configure(model + prefixes)
        assert contents(repo, "settle") == (found, "")


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("tokenizer.json", "{", "tokenizer.json cannot be used"),
        ("1_Pooling/config.json", "[", "set embedding_pooling"),
        ("1_Pooling/config.json", '{"pooling_mode_lasttoken": true}', "cls or mean pooling"),
    ],
)
def test_a_model_that_cannot_be_used_says_why(file, content, message, repo, tmp_path):
    (model_with_synonyms(tmp_path / "tiny") / file).write_text(content)
    configure(f"embedding_model = '{tmp_path / 'tiny'}'")
    note = repo.json("memorize", BILL)["memory"]
    recall = repo.json("remember", "invoice")
    assert ids(recall["memories"]) == [note["id"]] and message in recall["warnings"][0]
