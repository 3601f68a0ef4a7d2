"""How fast `codemoor ui` serves each page, with 10,000 memories on Django: `python benchmarks/page.py`."""

import argparse
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from statistics import median
from urllib.error import HTTPError
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from harness.generated_notes import generated_notes
from harness.measuring import CODEMOOR, milliseconds
from harness.packages import WORK, django, run

from codemoor.anchors.records import Anchor
from codemoor.api.project import Project, call_context
from codemoor.code.index import Located
from codemoor.notes.context import Context
from codemoor.notes.model import INFERRED, Note, derived_title
from codemoor.notes.store.format import format_note
from codemoor.web.request import address

BOUND_SHARE = 0.9
CHANGED_FUNCTIONS, REMOVED_FOLDER = 250, "django/contrib/admindocs"
FOLDER, FILE, SYMBOL = "django/db", "django/db/models/query.py", "QuerySet::filter"
EDITED_LINE = '        self._not_support_combined_queries("filter")'
NOTE = "note00000000"
"""It is bound to SYMBOL."""
PAGES = {
    "Inbox": "/",
    "Memories": "/memories",
    "A search": address("/memories", q="why do we retry the webho"),
    "Changed memories": address("/memories", status="changed"),
    "Active memories": address("/memories", status="active"),
    "A memory": f"/memories/{NOTE}",
    "Map": "/map",
    "Map of a folder": address("/map", node=FOLDER),
    "Map of a file": address("/map", node=FILE),
    "Map of a symbol": address("/map", node=f"{FILE}::{SYMBOL}"),
    "Drift": "/drift",
}
_AUTHORS, _FIRST_SAVED = ("Ada", "Grace", "Linus", "Margaret"), datetime(2025, 1, 1, tzinfo=UTC)


def commit(root: Path, subject: str) -> None:
    run("git", "add", "-A", cwd=root)
    run("git", "-c", "user.name=Benchmark", "-c", "user.email=b@example.com", "commit", "-qm", subject, cwd=root)


def write_notes(context: Context, memories: int) -> list[Located]:
    """Stamped as `memorize` does it, but written straight to their files. Gives the functions that have one."""
    context, chance = context.refreshed(), random.Random(0)
    context.index_problem()
    paths = sorted(path for path in context.index.listing.files if path.endswith(".py"))
    context.index.outlines.get_many(paths)
    symbols = [Located(path, symbol) for path in paths for symbol in context.index.symbols(path)]
    functions = [one for one in symbols if one.symbol.kind in ("function", "method")]
    bound = [next(one for one in functions if one.id == f"{FILE}::{SYMBOL}")]
    bound += chance.choices(functions, k=int(memories * BOUND_SHARE) - 1)
    folder = context.store.workspaces.for_saving().folder
    for number, text in enumerate(islice(generated_notes(), memories)):
        stamp = context.stamper.stamp_symbol(bound[number]) if number < len(bound) else None
        saved = _FIRST_SAVED + timedelta(minutes=5 * chance.randrange(memories))
        note = Note(text.id, derived_title(text.content), text.content, text.memory_type, INFERRED, 0.5, saved, saved)
        note = note._replace(author=chance.choice(_AUTHORS), session=text.session)
        if stamp:
            note = note._replace(anchors=(Anchor(stamp.id, (stamp,)),), tags=(Path(stamp.path).parent.name,))
        (folder / f"{note.id}.md").write_text(format_note(note), encoding="utf-8")
    return bound


def refactor(root: Path, bound: list[Located]) -> None:
    for function in random.Random(1).sample(bound, min(CHANGED_FUNCTIONS, len(bound))):
        lines = (root / function.path).read_text(encoding="utf-8").split("\n")
        code, sign, comment = lines[function.symbol.end_line - 1].partition("  # ")
        lines[function.symbol.end_line - 1] = f"{code}; trace(){sign}{comment}"
        (root / function.path).write_text("\n".join(lines), encoding="utf-8")
    shutil.rmtree(root / REMOVED_FOLDER)
    commit(root, "Trace calls, and drop the admin's documentation")


def prepare(work: Path, root: Path, memories: int) -> None:
    """Embedding takes minutes, so the store is kept between runs."""
    if not (work / "written").exists():
        shutil.rmtree(work, ignore_errors=True)
        shutil.copytree(django(), root / "django")
        run("git", "init", "-q", cwd=root)
        commit(root, "Django")
        with Project(root) as project, call_context(project) as context:
            refactor(root, write_notes(context, memories))
        (work / "written").touch()
    run(*CODEMOOR, "config", "code_model", "false")  # No page uses it.
    run(*CODEMOOR, "index", "--path", root)


@contextmanager
def served(root: Path) -> Iterator[Callable[[str], float]]:
    """Gives what fetches a page, and says how many seconds that took."""
    command = [*CODEMOOR, "ui", "--port", "0", "--no-open"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        site, _, token = process.stdout.readline().strip().partition("/?")
        browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())

        def fetch(page: str) -> float:
            started = time.perf_counter()
            try:
                browser.open(site + page).read()
            except HTTPError as error:
                sys.exit(f"{page} gave {error.code}:\n{error.read().decode()}")
            return time.perf_counter() - started

        try:
            fetch(f"/static/icon.svg?{token}")
            yield fetch
        finally:
            process.terminate()


@contextmanager
def restored(file: Path) -> Iterator[Path]:
    before = file.read_bytes()
    try:
        yield file
    finally:
        file.write_bytes(before)


def after_edits(fetch: Callable[[str], float], page: str, file: Path, ending: str, runs: int) -> str:
    """Each edit is one that no cache has seen."""
    samples = []
    for _ in range(runs):
        addition = f"; trace({time.time_ns()})"
        file.write_text(file.read_text(encoding="utf-8").replace(ending, ending + addition, 1), encoding="utf-8")
        samples.append(fetch(page))
    return f"{median(samples) * 1000:.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=10_000, metavar="N")
    parser.add_argument("--runs", type=int, default=20, help="warm requests for each page")
    parser.add_argument("--edits", type=int, default=3, help="edits of each kind for each page, of which the median")
    parser.add_argument("--only", nargs="+", choices=PAGES, default=PAGES, metavar="PAGE")
    arguments = parser.parse_args()
    work = (WORK / f"page-{arguments.memories}").resolve()
    root, os.environ["CODEMOOR_HOME"] = work / "django", str(work / "home")
    prepare(work, root, arguments.memories)
    note_file = next(work.glob(f"home/memories/*/{NOTE}.md"))
    print(f"| {arguments.memories:,} memories | First request | Warm | After a source edit | After a note edit |")
    print(f"{'|---' * 5}|")
    with restored(root / FILE) as source, restored(note_file) as note, served(root) as fetch:
        for label in arguments.only:
            page = PAGES[label]
            cells = [
                f"{fetch(page) * 1000:.0f} ms",
                milliseconds([fetch(page) for _ in range(arguments.runs)]),
                after_edits(fetch, page, source, EDITED_LINE, arguments.edits),
                after_edits(fetch, page, note, ", build 0", arguments.edits),
            ]
            print(f"| {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
