"""Real packages, refactored by seed, so that the truth is known."""

import ast
from collections.abc import Iterator
from random import Random

from following.cases import Case, Fate, Outcome
from following.changes import WORD, Change, marked_ids, marked_tree, unmarked
from following.refactorings import Plan
from following.trees import Package, Tree, parsed, sources
from following.trials import COMMITTED, MANY_COMMITS, SHALLOW, UNCOMMITTED, WITHOUT_GIT, Trial, run_trial

_CASES_OF_A_KIND = 14
_COMMITS = 100
_PACKAGES = {
    "Python": (Package("pypi", "werkzeug", "3.0.4", "werkzeug", ".py"), (SHALLOW, WITHOUT_GIT)),
    "TypeScript": (Package("npm", "@xterm/xterm", "5.5.0", "package/src", ".ts"), (MANY_COMMITS, WITHOUT_GIT)),
    "Go": (Package("debian-source", "restic", "0.14.0-1", "internal", ".go"), (UNCOMMITTED,)),
    "Rust": (Package("debian", "librust-hyper-dev", "", "usr/share/cargo/registry/hyper-*/src", ".rs"), (SHALLOW,)),
    "Java": (
        Package("npm", "@capacitor/android", "6.0.0", "package/capacitor/src/main/java", ".java"),
        (UNCOMMITTED, MANY_COMMITS),
    ),
}


def seeded_outcomes(seed: int) -> Iterator[Outcome]:
    for language, (package, further_settings) in _PACKAGES.items():
        tree = package.tree()
        plan = Plan(tree, Random(f"{seed} {language}"))
        plan.everything(_CASES_OF_A_KIND)
        trial = trial_of(language, tree, plan)
        for setting in (COMMITTED, *further_settings):
            yield from run_trial(trial, setting)


def trial_of(name: str, tree: Tree, plan: Plan) -> Trial:
    marks = Change(plan.marks)
    marked_old = marked_tree(tree, [marks, Change(plan.withheld)])
    marked_new = marked_tree(tree, [marks, *plan.changes])
    old, new = unmarked(marked_old), unmarked(marked_new)
    _check_syntax(tree, old, new)
    old_ids, new_ids, old_sources = marked_ids(marked_old), marked_ids(marked_new), sources(old)
    renamed = {word for change in plan.changes for word in change.new_names}
    cases = []
    for number, (kind, fate) in enumerate(plan.subjects):
        old_id, new_id = old_ids[number], new_ids.get(number)
        if fate in (Fate.UNTOUCHED, Fate.EDITED, Fate.STAYED) and _owner(old_id) != _owner(new_id):
            kind, fate = "class rename, its methods", Fate.TRAVELLED
        elif fate is Fate.UNTOUCHED and renamed.intersection(WORD.findall(old_sources[old_id].encode())):
            kind, fate = "mentions something renamed", Fate.STAYED
        cases.append(Case(kind, fate, old_id, new_id))
    return Trial(name, old, new, cases, lambda: _steps(tree, plan))


def _owner(symbol_id: str) -> str:
    return symbol_id.rpartition("::")[0]


def _steps(tree: Tree, plan: Plan) -> Iterator[Tree]:
    """The same refactorings, a few in each commit."""
    changes = Random(0).sample(plan.changes, len(plan.changes))
    for step in range(1, _COMMITS):
        done = changes[: len(changes) * step // _COMMITS]
        yield unmarked(marked_tree(tree, [Change(plan.withheld), *done]))


def _check_syntax(original: Tree, *versions: Tree) -> None:
    for path, source in (file for version in versions for file in version.items()):
        if path.endswith(".py"):
            ast.parse(source, path)
        elif parsed(path, source).damage and not (path in original and parsed(path, original[path]).damage):
            raise SyntaxError(f"The refactorings broke {path} at lines {parsed(path, source).damage}")
