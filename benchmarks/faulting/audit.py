"""Opens the store afresh, and compares it with the writers' journals."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress

from faulting.front_ends import Library, Refused
from faulting.scenes import Scene, Tally
from faulting.writers import JOINT_NOTE, SESSION, Writer, events, refusals, text_of


def audit(scene: Scene, tally: Tally) -> None:
    allowed = _allowed_states(scene, tally)
    tally.figures["leftovers seen"] += len(scene.leftovers())
    scene.age_leftovers()
    with closing(Library(scene.repo)) as library:
        found: dict[str, str] = {}
        for key, state in _states(scene, library, allowed, tally):
            tally.expect(key not in found, f"{key} is there twice")
            found[key] = state
        for key in sorted({*allowed, *found}):
            state = found.get(key, "absent")
            tally.expect(state in allowed.get(key, ()), f"{key} is {state}, and should be {allowed.get(key)}")
        _check_recovery(scene, library, tally)


def _allowed_states(scene: Scene, tally: Tally) -> dict[str, set[str]]:
    """The last one that was acknowledged, and any that was begun since."""
    allowed: dict[str, set[str]] = {}
    for journal in scene.journals.iterdir():
        for event, key, state in events(journal):
            if event == "begun":
                allowed.setdefault(key, {"absent"}).add(state)
            elif event == "acknowledged":
                allowed[key] = {state}
                tally.figures["acknowledged writes"] += 1
    return allowed


def _states(scene: Scene, library: Library, allowed: dict[str, set[str]], tally: Tally) -> Iterator[tuple[str, str]]:
    pages = [library.call("remember", limit=50)]
    while pages[-1]["next_offset"]:
        pages.append(library.call("remember", limit=50, offset=pages[-1]["next_offset"]))
    proposals, boxes = library.call("proposals"), library.call("box")
    warnings = {warning for reply in (*pages, proposals, boxes) for warning in reply["warnings"]}
    tally.faults += [f"the next start warns: {one}" for one in warnings if "is being rebuilt" not in one]
    for note in (note for page in pages for note in page["memories"]):
        if note["content"] == JOINT_NOTE:
            yield from ((tag, "tag") for tag in note["tags"])
        else:
            is_shared = (scene.repo / ".codemoor" / "memories" / f"{note['id']}.md").exists()
            yield _state("shared" if is_shared else "note", note["content"])
    yield from (_state("proposal", one["content"]) for one in proposals["proposals"])
    yield from ((box["id"], "box") for box in boxes["boxes"])
    for key in (key for key, states in allowed.items() if "scratch 1" in states):
        with suppress(Refused):
            yield _state("scratch", library.call("knowledge", "read", key=key, session=SESSION)["text"].strip())


def _state(kind: str, text: str) -> tuple[str, str]:
    _, _, key, version, *_ = text.split()
    return key, f"{kind} {version[1:]}" if text == text_of(key, int(version[1:])) else f"torn ({text})"


def _check_recovery(scene: Scene, library: Library, tally: Tally) -> None:
    hits = library.call("search", "settle_7")["hits"]
    tally.expect(hits and hits[0]["path"] == "step7.py", "the next start does not find the code")
    before, started = refusals(scene), time.time()
    Writer(scene, "after", library).do_everything()
    tally.expect(refusals(scene) == before, f"the next start refuses: {set(refusals(scene)) - set(before)}")
    kept = [one for one in scene.leftovers() if (scene.root / one).parent.stat().st_mtime > started]
    tally.expect(not kept, f"still there after a write beside them, a day later: {kept}")
    workspaces = [folder.name for folder in (scene.home / "memories").glob("*/workspace.yaml")]
    tally.expect(len(workspaces) == 1, f"one project has {len(workspaces)} workspaces")
