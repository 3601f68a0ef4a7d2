import os
import shutil

import numpy as np
import pytest
from support import configure, home, tiny_model, until

import codemoor
from codemoor.code.results import WEAK
from codemoor.core import limits
from codemoor.core.config import CODE_MODEL, load_config
from codemoor.core.errors import Notices
from codemoor.retrieval.embedder import Embedder
from codemoor.retrieval.models import WEIGHTS_FILE, hub_snapshot
from codemoor.retrieval.onnx_encoder import OnnxEncoder, converted_model

SHOP = {
    "shop/pictures.py": "def shrink_image(image):\n    return image.resize((64, 64))\n",
    "shop/sessions.py": (
        "IDLE_MINUTES = 20\n\n\ndef expire_idle(session, now):\n"
        "    if now - session.last_seen > IDLE_MINUTES * 60:\n        session.destroy()\n"
    ),
    "shop/views.py": (
        "def checkout_page(request):\n    '''The basket total that the customer pays at checkout.'''\n"
        "    return render(apply_rounding(request.basket))\n"
    ),
    "shop/money.py": "def add_margin(basket):\n    return basket * 2\ndef apply_rounding(basket):\n    return basket\n",
    "shop/migrations/0002_idle.py": "def expire_idle_sessions(schema):\n    schema.add_column('session', 'idle')\n",
    "tests/test_sessions.py": "def test_an_idle_session_expires():\n    assert expire_idle(session, 2000) is None\n",
    "shop/runner.py": "def run_job(job):\n    '''Runs a job.'''\n    return job.run()\n",
    "Makefile": "build:\n\tpython -m build\n\ntest:\n\tpytest -q\n",
    "README.md": "# Shop\n\n## Database\nTo use PostgreSQL:\n```sh\nexport DATABASE_URL\n```\n\n## Licence\nMIT.\n",
}


@pytest.fixture
def shop(repo):
    for path, text in SHOP.items():
        repo.write(path, text)
    return repo


@pytest.fixture
def embedded_texts(monkeypatch):
    """What the code model embeds."""
    texts, encode = [], OnnxEncoder.encode

    def recording(encoder, batch, *rest):
        texts.extend(batch if "granite" in encoder.identity else ())
        return encode(encoder, batch, *rest)

    monkeypatch.setattr(OnnxEncoder, "encode", recording)
    return texts


def best(project, query):
    hit = project.search(query).hits[0]
    return hit.symbol or f"{hit.path}: {hit.signature}"


def test_the_query_decides_which_kind_of_file_comes_first(shop, model, project):
    answers = {
        "expire idle sessions": "shop/sessions.py::expire_idle",
        "migration for idle sessions": "shop/migrations/0002_idle.py::expire_idle_sessions",
        "Where is the expiry of idle sessions tested?": "tests/test_sessions.py::test_an_idle_session_expires",
        "how do I run the tests": "Makefile: test",
        "How do I use PostgreSQL?": "README.md: Shop > Database",
        "IDLE_MINUTES": "shop/sessions.py::IDLE_MINUTES",
    }
    assert {query: best(project, query) for query in answers} == answers
    assert project.search("How do I use PostgreSQL?").hits[0].excerpt.endswith("PostgreSQL:\n6: export DATABASE_URL")


def test_a_good_hit_lifts_the_code_that_it_uses(shop, project):
    names = [hit.symbol.rpartition("::")[2] for hit in project.search("basket total at checkout").hits]
    assert names == ["checkout_page", "apply_rounding", "add_margin"]


@pytest.mark.parametrize("models", [[], ["model"], ["code_model"]])
def test_a_score_tells_an_answer_from_an_unrelated_hit(models, shop, request):
    list(map(request.getfixturevalue, models))
    with codemoor.open(shop.root) as project:
        project.index()
        for query in ("shrink_image", "expire an idle session"):
            scores = [hit.score for hit in project.search(query).hits]
            assert scores[0] > 0.4 and scores == sorted(scores, reverse=True)
        assert project.search("schema column").hits[0].score >= WEAK
        for query in ("smooth_rainfall", "the orbit of a weather satellite above ground station antennas, by basket"):
            assert all(hit.score < WEAK for hit in project.search(query).hits)


def test_index_embeds_the_main_code_once_and_a_search_never_does(shop, code_model, project, embedded_texts):
    assert project.search("people are logged out after a break").warnings == embedded_texts == []
    status = project.index()
    assert (status.code_model_state, status.pending_texts, status.warnings) == ("ready", 0, [])
    assert len(embedded_texts) == 11 and not any("0002" in text or "assert" in text for text in embedded_texts)
    assert best(project, "people are logged out after a break") == "shop/sessions.py::expire_idle"
    shop.replace("shop/pictures.py", "64, 64", "32, 32")
    assert best(project, "make photos smaller") == "shop/pictures.py::shrink_image"
    assert "The code model: ready; 1 vectors to go" in shop.text("status")
    (graph,) = (home() / "cache/models").iterdir()
    graph.write_bytes(b"cut off")
    assert shop.json("index")["pending_texts"] == project.index().pending_texts == 0
    assert len(embedded_texts) == 11


def test_servers_share_the_embedding_and_go_on_after_a_restart(shop, code_model, embedded_texts):
    shop.write("many.py", "".join(f"def handler_{number}():\n    return {number}\n" for number in range(100)))
    with codemoor.open(shop.root, background=True) as first:
        first.search("handler")
        until(lambda: embedded_texts)
    with codemoor.open(shop.root, background=True) as second, codemoor.open(shop.root, background=True) as third:
        until(lambda: not (second.status().pending_texts + third.status().pending_texts))
    assert len(embedded_texts) == len(set(embedded_texts)) == 111


def test_a_file_that_changes_during_the_embedding_gets_no_wrong_vector(shop, code_model, embedded_texts, monkeypatch):
    start = Embedder.start

    def after_edits(embedder, download=False):
        if download and embedder.model == CODE_MODEL and (shop.root / "shop/runner.py").exists():
            shop.write("shop/pictures.py", "import os\nimport re\n" + SHOP["shop/pictures.py"])
            (shop.root / "shop/runner.py").unlink()
        start(embedder, download)

    monkeypatch.setattr(Embedder, "start", after_edits)
    with codemoor.open(shop.root, background=True) as server:
        server.search("image")
        until(lambda: len(embedded_texts) >= 9)
        until(lambda: not server.status().pending_texts)
    assert [text for text in embedded_texts if "shrink" in text or "runner" in text] == [
        "shop pictures: shrink image. def shrink image image return image resize 64 64"
    ]


def test_a_graph_made_from_damaged_weights_goes_with_them(code_model, tmp_path):
    source = shutil.copytree(hub_snapshot(CODE_MODEL), tmp_path / "model")
    with (source / WEIGHTS_FILE).open("r+b") as weights:
        weights.seek(-20_000_000, os.SEEK_END)
        weights.write(b"\xff" * 20_000_000)
    with np.errstate(all="ignore"):
        assert np.isnan(converted_model("code", source, tmp_path / "graphs").run([1, 2])).all()
    shutil.copyfile(hub_snapshot(CODE_MODEL) / WEIGHTS_FILE, source / WEIGHTS_FILE)
    assert np.isfinite(converted_model("code", source, tmp_path / "graphs").run([1, 2])).all()


def test_search_does_without_the_code_model(shop, model, service, tmp_path, monkeypatch):
    offline = shop.json("index")
    assert offline["warnings"] == [] and "HF_HUB_OFFLINE" in offline["code_model_state"]
    monkeypatch.setenv("HF_HUB_OFFLINE", "0")
    monkeypatch.setenv("HF_ENDPOINT", service.url)
    (warning,) = shop.json("index")["warnings"]
    assert "could not be reached" in warning and "codemoor config code_model false" in warning
    assert shop.json("search", "shrink an image")["warnings"] == []
    for setting in ("code_model = false", f"embedding_model = '{tiny_model(tmp_path / 'tiny', 8, 1)}'"):
        configure(setting)
        status = shop.json("index")
        assert (status["code_model_state"], status["warnings"]) == ("turned off", [])


def test_a_project_past_the_limit_keeps_to_its_cards(shop, code_model, project, embedded_texts, monkeypatch):
    monkeypatch.setattr(limits, "EMBEDDED_TEXTS", 10)
    assert project.index().code_model_state.startswith("not used") and embedded_texts == []


def test_the_converted_model_agrees_with_the_original(code_model):
    """The figures are from Hugging Face's transformers, in full precision. The last text outgrows the local window."""
    config = load_config(Notices())
    embedder = Embedder(config.code_embedding, config.graphs_dir, Notices())
    embedder.start()
    steps = " ".join(f"step {number} waits for lock {number**2}" for number in range(24))
    vectors = embedder.wait().encode(["where are refunds retried", "retry the refund after a pause", steps], 192)
    expected = [
        [0.002, -0.022, 0.023, 0.025, 0.009],
        [-0.006, -0.025, 0.03, 0.043, -0.029],
        [-0.009, -0.047, -0.001, 0.046, -0.016],
    ]
    assert vectors[:, 1:6].tolist() == [pytest.approx(row, abs=0.006) for row in expected]
