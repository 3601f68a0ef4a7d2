"""Breaks the model's download, then asks for an index again."""

import os
import subprocess
from contextlib import closing
from functools import partial

from harness.measuring import CODEMOOR

from faulting.disks import full, small_disk
from faulting.front_ends import Commands, Server
from faulting.hub import GRAPH, Hub, running_hub
from faulting.scenes import Scene, Tally, new_scene, wait_until


def break_downloads(tally: Tally, quick: bool) -> None:
    cases = {"a kill": _kill, "a cut graph": partial(_truncate, GRAPH)}
    if not quick:
        cases |= {
            "a cut tokenizer": partial(_truncate, "tokenizer.json"),
            "a cut transfer": partial(_give_up, "cut"),
            "a stalled transfer": partial(_give_up, "stall"),
            "a server that waits": _serve_meanwhile,
            "a full disk": _run_out_of_room,
        }
    for name, case in cases.items():
        with new_scene("trial/tiny") as scene, running_hub() as hub:
            os.environ.update(HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}", HF_HUB_OFFLINE="0")
            os.environ.update(HF_HUB_DOWNLOAD_TIMEOUT="2", HF_HUB_DISABLE_XET="1", no_proxy="127.0.0.1")
            case(scene, hub, tally)
            hub.trouble = ""
            status = Commands(scene.repo).call("index")
            outcome = status["model_state"], status["pending"], scene.leftovers()
            tally.expect(outcome == ("ready", 0, []), f"after {name}, the next index gives {outcome}")
            tally.figures["broken downloads"] += 1


def _kill(scene: Scene, hub: Hub, _: Tally) -> None:
    hub.trouble = "stall"
    with subprocess.Popen([*CODEMOOR, "index"], cwd=scene.repo) as process:
        try:
            wait_until(hub.halfway.is_set)
        finally:
            process.kill()


def _truncate(name: str, scene: Scene, hub: Hub, tally: Tally) -> None:
    Commands(scene.repo).call("index")
    (file,) = scene.models.glob(f"*/snapshots/*/{name}")
    file.chmod(0o644)
    os.truncate(file, len(hub.files[name]) // 2)
    reply = Commands(scene.repo).call("search", "settle_7")
    tally.expect(reply["hits"], f"with a cut {name}, a search finds nothing")
    _expect_cause(reply, "codemoor index", tally)


def _give_up(trouble: str, scene: Scene, hub: Hub, tally: Tally) -> None:
    hub.trouble = trouble
    _expect_failure(scene, "Hugging Face could not be reached", tally)


def _serve_meanwhile(scene: Scene, hub: Hub, tally: Tally) -> None:
    hub.trouble = "stall"
    with closing(Server(scene.repo)) as server:
        server.call("memorize", "settle_7 is saved while the model arrives")
        wait_until(hub.halfway.is_set)
        tally.expect((reply := server.call("search", "settle_7"))["hits"], "during a download, a search finds nothing")
        _expect_cause(reply, "downloading", tally)


def _run_out_of_room(scene: Scene, _: Hub, tally: Tally) -> None:
    with small_disk(scene.disk), full(scene.disk, 150):
        _expect_failure(scene, "model is not downloaded: No space left on device", tally)


def _expect_failure(scene: Scene, cause: str, tally: Tally) -> None:
    done = subprocess.run([*CODEMOOR, "index"], cwd=scene.repo, capture_output=True, text=True)
    tally.expect(done.returncode == 3 and cause in done.stderr, f"index exits with {done.returncode}: {done.stderr}")


def _expect_cause(reply: dict, cause: str, tally: Tally) -> None:
    tally.expect(cause in " ".join(reply["warnings"]), f"{cause!r} is not in {reply['warnings']}")
