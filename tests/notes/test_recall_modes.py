"""`fast`, `local` and `accurate`: who orders the reply, what leaves the machine, and what happens on a failure."""

import os
import subprocess
import sys
import threading
import time

import pytest
from mock_services import VOYAGE_KEY
from support import Folder, agent_in, configure, home

import codemoor
from codemoor.core import limits
from codemoor.core.errors import Notices
from codemoor.retrieval import cross_encoder, services

QUESTION = "webhook retry delay"
WORDY, JITTER = "Webhook retry delay: the webhook retry delay is logged", "A webhook retry waits with jitter, in steps"


@pytest.fixture
def notes(payments):
    with codemoor.open(payments.root) as project:
        project.memorize(WORDY, session="one")
        project.memorize(JITTER, session="two")
    return payments


@pytest.fixture
def opt_in(service, monkeypatch):
    monkeypatch.setenv("VOYAGE_API_KEY", VOYAGE_KEY)

    def configured(*workspaces, more=""):
        configure(f"embedding_model='none'\nvoyage_url='{service.url}'\nvoyage_workspaces={list(workspaces)}\n{more}")

    configured("payments")
    return configured


def recalled(folder, query=QUESTION, **options):
    with codemoor.open(folder.root) as project:
        recall = project.remember(query, **options)
    warnings = [warning for warning in recall.warnings if not warning.startswith("Keywords only")]
    return [memory.content for memory in recall.memories], recall.reranked, " ".join(warnings)


def counts(folder):
    with codemoor.open(folder.root) as project:
        return project.status().reranked


def test_the_runtimes_telemetry_is_off_by_the_time_it_is_imported():
    script = (
        "import os, sys\n"
        "def at_import(event, arguments):\n"
        "    if event == 'import' and arguments[0] == 'onnxruntime':\n"
        "        sys.exit(print(os.environ.get('ORT_DISABLE_TELEMETRY')))\n"
        "sys.addaudithook(at_import)\n"
        "import codemoor.retrieval.onnx_encoder"
    )
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "1\n"


def test_the_converted_model_reproduces_its_card(reranker, tmp_path):
    texts = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ]
    scores = cross_encoder.CrossEncoder(tmp_path, Notices(), True).scores(["How many people live in Berlin?"], texts)
    assert scores[0].tolist() == pytest.approx([8.607, -4.320], abs=0.25)


def test_local_puts_the_answer_first_and_survives_a_damaged_graph(reranker, repo):
    echo, answer = (
        "Many people in Berlin like live music",
        "As many as 3.5 million people live in Berlin, the German capital",
    )
    configure("embedding_model = 'none'")
    for session, note in enumerate((echo, answer)):
        repo.text("memorize", note, "--session", str(session))
    assert recalled(repo, "How many people live in Berlin?") == ([echo, answer], False, "")
    assert recalled(repo, "How many people live in Berlin?", mode="local") == ([answer, echo], True, "")
    (graph,) = (home() / "cache/models").iterdir()
    graph.write_bytes(b"cut off")
    assert repo.text("remember", "people in Berlin", "--mode", "local").startswith(
        "2 memories by Test Author, reranked."
    )
    assert "fast by default; reranked in all projects: 2 local, 0 accurate" in repo.text("status")


def test_local_without_a_network_falls_back(notes):
    recall = notes.json("remember", QUESTION, "--mode", "local")
    assert (len(recall["memories"]), recall["reranked"]) == (2, False)
    assert "Answered in fast mode" in recall["warnings"][-1] and "could not be reached" in recall["warnings"][-1]
    assert counts(notes) == {"local": 0, "accurate": 0}


def test_a_server_does_not_wait_for_the_download_and_a_command_does(notes, monkeypatch):
    released = threading.Event()

    def download_file(*_):
        released.wait(60)
        raise OSError

    monkeypatch.setattr(cross_encoder, "download_file", download_file)
    configure("embedding_model = 'none'")
    with codemoor.open(notes.root, background=True) as project:
        started = time.monotonic()
        recalls = [project.remember(QUESTION, mode="local") for _ in range(3)]
        assert time.monotonic() - started < 8
    assert all(not recall.reranked and "still downloading" in recall.warnings[-1] for recall in recalls)
    with codemoor.open(notes.root, progress=lambda stage, *_: "reranker" in stage and released.set()) as project:
        assert "could not be reached" in project.remember(QUESTION, mode="local").warnings[-1]
    assert released.is_set()


@pytest.mark.anyio
async def test_accurate_on_every_front_end(notes, service, opt_in):
    assert recalled(notes) == ([WORDY, JITTER], False, "")
    assert service.requests == []
    assert recalled(notes, mode="accurate") == ([JITTER, WORDY], True, "")
    body = {"query": QUESTION, "documents": [WORDY, JITTER], "model": "rerank-2.5", "truncation": True}
    assert service.requests == [("/v1/rerank", f"Bearer {VOYAGE_KEY}", body)]
    async with agent_in(notes, "--json") as agent:
        over_mcp = await agent.json("remember", query=[QUESTION, "webhook wait"], mode="accurate")
        assert "fast, local, accurate" in await agent.error("remember", mode="slow")
    for recall in (over_mcp, notes.json("remember", QUESTION, "--mode", "accurate")):
        assert (recall["memories"][0]["content"], recall["reranked"]) == (JITTER, True)
    assert counts(notes) == {"local": 0, "accurate": 3}


def test_the_configured_mode_is_the_default(notes, service, opt_in):
    opt_in("payments", more="recall_mode = 'accurate'")
    assert recalled(notes)[1] and not recalled(notes, mode="fast")[1]
    assert not recalled(notes, ())[1] and not recalled(notes, "zebra")[1]
    assert len(service.requests) == counts(notes)["accurate"] == 1


def test_a_workspace_opts_in_by_name_id_or_remote(notes, opt_in):
    (folder,) = (home() / "memories").glob("payments-*")
    workspace_id = folder.name.removeprefix("payments-")
    for name in ("Payments", workspace_id, "example.com/acme/payments", "git@example.com:acme/payments.git"):
        opt_in(name)
        assert recalled(notes, mode="accurate")[1], name


def test_nothing_is_sent_unless_everything_searched_has_opted_in(notes, service, opt_in, tmp_path):
    def refusal(**options):
        _, reranked, warning = recalled(notes, mode="accurate", **options)
        assert not reranked and service.requests == []
        return warning

    opt_in()
    notes.write(".codemoor.toml", "voyage_workspaces = ['payments']")
    assert 'add "example.com/acme/payments" to voyage_workspaces' in refusal()
    opt_in("payments")
    Folder(tmp_path / "secret").init().text("memorize", "The secret webhook has no retry")
    assert 'add "secret" to' in refusal(scope="global")
    notes.text("memorize", "I like short names", "--global")
    assert 'add "global" to' in refusal()
    opt_in("payments", "global")
    assert recalled(notes, mode="accurate")[1]
    assert "secret" not in str(service.requests)


def test_a_project_named_global_has_not_opted_in_with_the_global_notes(service, opt_in, tmp_path):
    folder = Folder(tmp_path / "global").init()
    for note in (WORDY, JITTER):
        folder.text("memorize", note)
    opt_in("global")
    assert not recalled(folder, mode="accurate")[1] and service.requests == []


def scored(*pairs):
    return 200, {"data": [{"index": index, "relevance_score": score} for index, score in pairs]}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        *(((code, {"detail": "No."}), f'answered {code} "No."') for code in (400, 422, 429, 500, 502, 503, 504)),
        ((401, {"detail": f"{VOYAGE_KEY} is wrong"}), '401 "[key] is wrong"; check the key'),
        *(((code, b""), "a redirect") for code in (302, 307)),
        ((200, b"<html>"), "malformed"),
        ((200, []), "malformed"),
        (scored((0, 0.5)), "malformed"),
        (scored((0, 0.5), (0, 0.4)), "malformed"),
        (scored((0, 0.5), (2, 0.4)), "malformed"),
        (scored((0, 0.5), (1, "high")), "malformed"),
        (scored((0, 0.5), (1, float("nan"))), "malformed"),
    ],
)
def test_a_failed_call_falls_back_and_says_why(reply, message, notes, service, opt_in):
    service.reply = reply
    found, reranked, warning = recalled(notes, mode="accurate")
    tries = 6 if reply[0] >= 429 else 1
    assert (found, reranked, len(service.requests)) == ([WORDY, JITTER], False, tries)
    assert warning.startswith("Answered in fast mode. Voyage was not used") and message in warning
    assert counts(notes) == {"local": 0, "accurate": 0}


def test_a_busy_service_is_asked_again_unless_it_wants_a_long_wait(notes, service, opt_in):
    service.refusals = [(429, "0.1")]
    service.reply = 200, {"data": [{"index": 1, "relevance_score": 0.9}, {"relevance_score": 0.1}]}
    assert recalled(notes, mode="accurate") == ([JITTER, WORDY], True, "")
    service.refusals = [(503, "8")]
    assert "try again in 8 seconds" in recalled(notes, mode="accurate")[2]
    assert len(service.requests) == 3


def test_a_silent_or_absent_service_and_a_missing_key(notes, service, opt_in, monkeypatch):
    monkeypatch.setattr(limits, "VOYAGE_SECONDS", 0.3)
    service.hangs = lambda body: True
    assert "did not answer in time" in recalled(notes, mode="accurate")[2]
    service.stop()
    assert "could not be reached" in recalled(notes, mode="accurate")[2]
    monkeypatch.delenv("VOYAGE_API_KEY")
    assert "VOYAGE_API_KEY is not set" in recalled(notes, mode="accurate")[2]


def test_accurate_falls_back_to_local_where_that_is_downloaded(reranker, notes, service, opt_in):
    service.reply = 429, {"detail": "Slow down"}
    _, reranked, warning = recalled(notes, mode="accurate")
    assert reranked and warning.startswith("Answered in local mode")
    assert counts(notes) == {"local": 1, "accurate": 0}


def test_the_key_chooses_the_default_address(notes, service, monkeypatch):
    monkeypatch.setattr(services, "_VOYAGE_URL", f"{service.url}/voyage", raising=False)
    monkeypatch.setattr(services, "_ATLAS_URL", f"{service.url}/atlas", raising=False)
    configure("voyage_workspaces = ['payments']")
    for key in (VOYAGE_KEY, f"al-{VOYAGE_KEY}"):
        monkeypatch.setenv("VOYAGE_API_KEY", key)
        recalled(notes, mode="accurate")
    assert [request.path for request in service.requests] == ["/v1/voyage/rerank", "/v1/atlas/rerank"]
