"""Whether a prompt gets the note that it needs: `python benchmarks/note_relevance.py benchmarks/data`.

The folder holds `notes/` and `prompts/`. Each set's notes are saved at its base version. Each prompt then goes to the
hook command, as a new session, and to the server's `remember`.
"""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from harness.measuring import CODEMOOR, Server, row
from harness.sandbox import Sandbox, sandbox
from huggingface_hub.constants import HF_HUB_CACHE
from note_truth import MODES, commit, releases, save

from codemoor import Project
from codemoor.core.channel import servers

SERVED, ALONE, TOGETHER = SETTINGS = ("With a server", "With no server", "All notes in one store")
HELD_OUT = ("query-core", "werkzeug")
"""Their published files have no `held_out` key."""


class PromptSet(NamedTuple):
    name: str
    notes: dict
    prompts: list[dict]

    @property
    def is_held_out(self) -> bool:
        return self.notes.get("held_out", self.name in HELD_OUT)


class Outcome(NamedTuple):
    prompts: PromptSet
    setting: str
    needed: set[str]
    fine: set[str]
    shown: set[str]
    recalled: set[str] | None


@contextmanager
def serving(box: Sandbox) -> Iterator[Server]:
    with Server([*CODEMOOR, "mcp", "--json"], dict(os.environ), box.repo) as server:
        while not servers():
            time.sleep(0.05)
        if warnings := json.loads(server.call("remember", query="warm up")[1]).get("warnings"):
            raise SystemExit(f"{warnings} Run `codemoor index` once, to download the model.")
        yield server
        server.process.stdin.close()
        server.process.wait()


def hook(box: Sandbox, prompt: str) -> str:
    event = {"session_id": str(uuid4()), "cwd": str(box.repo), "hook_event_name": "UserPromptSubmit", "prompt": prompt}
    command = [*CODEMOOR, "hook", "claude"]
    return subprocess.run(command, input=json.dumps(event), capture_output=True, text=True, check=True).stdout


def asked(
    box: Sandbox, own: PromptSet, ids: list[str], setting: str, server: Server | None = None
) -> Iterator[Outcome]:
    """`ids` has those of the set's own notes first."""
    for prompt in own.prompts:
        needed, fine = ({ids[index] for index in prompt[label]} for label in ("needed", "fine"))
        block, recalled = hook(box, prompt["prompt"]), None
        if server and needed:
            reply = json.loads(server.call("remember", query=prompt["prompt"], limit=3)[1])
            recalled = {memory["id"] for memory in reply["memories"]}
        yield Outcome(own, setting, needed, fine, {one for one in ids if one in block}, recalled)


def outcomes(own: PromptSet, others: list[PromptSet], mode: str, settings: list[str]) -> Iterator[Outcome]:
    base = releases(own.notes | {"checkpoints": []})[0]
    with sandbox() as box:
        os.environ["HF_HUB_CACHE"] = HF_HUB_CACHE
        commit(base, box)
        with Project(box.repo) as project:
            ids = [save(project, located(note, base), mode) for note in own.notes["notes"]]
        if ALONE in settings:
            yield from asked(box, own, ids, ALONE)
        with serving(box) as server:
            if SERVED in settings:
                yield from asked(box, own, ids, SERVED, server)
            if TOGETHER in settings:
                # Their code is not here, so they are saved as text.
                with Project(box.repo) as project:
                    texts = (note["content"] for other in others for note in other.notes["notes"])
                    ids += [project.memorize(text, anchors=[]).memory.id for text in texts]
                server.call("remember", query="warm up")
                yield from asked(box, own, ids, TOGETHER, server)


def located(note: dict, base: Path) -> dict:
    """A quote may be in its file twice, so it is given by its first place."""
    evidence = []
    for cited in note["evidence"]:
        if "quote" in cited:
            before = (base / cited["path"]).read_text(encoding="utf-8").partition(cited["quote"])[0]
            first = before.count("\n") + 1
            last = first + cited["quote"].rstrip("\n").count("\n")
            evidence.append({"path": cited["path"], "lines": f"{first}-{last}"})
        else:
            evidence.append(cited)
    return note | {"evidence": evidence}


def share(flags: list[bool]) -> str:
    return f"{sum(flags) / len(flags):.0%} ({sum(flags)} of {len(flags)})" if flags else ""


def figures(found: list[Outcome]) -> Iterator[str]:
    needing = [one for one in found if one.needed]
    yield share([bool(one.shown & one.needed) for one in needing])
    yield share([one.shown <= one.fine for one in found if not one.needed])
    yield share([note not in one.needed | one.fine for one in found for note in one.shown])
    yield share([bool(one.recalled & one.needed) for one in needing if one.recalled is not None])


def report(found: list[Outcome], sets: list[PromptSet], settings: list[str]) -> None:
    row("", "The hook shows a needed note", "Quiet when none helps", "Stray, of those shown", "`remember`, top 3")
    row(*["---"] * 5)
    for setting in settings:
        own = [one for one in found if one.setting == setting]
        for prompts in sets if setting == SERVED else ():
            row(prompts.name, *figures([one for one in own if one.prompts is prompts]))
        if len({one.is_held_out for one in sets}) > 1:
            row(f"{setting}: used for tuning", *figures([one for one in own if not one.prompts.is_held_out]))
            row(f"{setting}: held out", *figures([one for one in own if one.prompts.is_held_out]))
        row(setting, *figures(own))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="the sets to run; by default, all")
    parser.add_argument("--evidence", action="store_true", help="save each note with its evidence")
    parser.add_argument("--served", action="store_true", help="only with a server, and each set's own notes")
    options = parser.parse_args()
    sets = []
    for file in sorted((options.folder / "prompts").glob("*.json")):
        if file.stem in (options.names or [file.stem]):
            notes, prompts = (json.loads(one.read_bytes()) for one in (options.folder / "notes" / file.name, file))
            sets.append(PromptSet(file.stem, notes, prompts))
    mode, settings = MODES[0 if options.evidence else 1], [SERVED] if options.served else list(SETTINGS)
    found: list[Outcome] = []
    for own in sets:
        found += outcomes(own, [other for other in sets if other is not own], mode, settings)
    report(found, sets, settings)


if __name__ == "__main__":
    main()
