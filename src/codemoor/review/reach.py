"""What a change reaches: the code and the routes that depend on it, and the tests that are likeliest to notice it."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from codemoor.anchors.fingerprints import shared_path
from codemoor.code.graph.by_name import Mention, possible_uses
from codemoor.code.graph.results import GraphNode
from codemoor.code.graph.store import GraphView
from codemoor.code.graph.uses import dependents
from codemoor.code.index import Located
from codemoor.code.paths import path_info
from codemoor.core import limits
from codemoor.review.records import SuggestedTest
from codemoor.syntax.languages import family_of
from codemoor.syntax.mentions import Form
from codemoor.syntax.records import FUNCTION_KINDS, ROUTE, symbol_id

_DEPTH, _FAR = 3, 6
_FEW_NODES = 50
_MOST_NODES = 1_500
"""A walk goes no further once it has met that many."""
_MOST_MENTIONS = 40
"""A name that is written more often says little about who uses the symbol."""
_NAMED_ALIKE = 1.5
"""The distance of test_cart.py from cart.py: after the tests that use the change, and before those that lead to it."""
_TEST_AFFIX = re.compile(r"^test_|(?:[._-](?:tests?|spec)|(?<=[a-z])Tests?)$|^tests?$")


def affected(view: GraphView, changed: Sequence[str], users: Collection[str]) -> tuple[list[GraphNode], int]:
    """The first nodes, and how many there are. `users` use the change directly, and have no edge to it."""
    reached = dependents(view, list(changed), _DEPTH) if changed else {}
    if 0 < len(reached) <= _FEW_NODES:
        reached |= {node: how for node, how in dependents(view, list(changed), _FAR).items() if _is_route(view, node)}
    depths = dict.fromkeys((one for one in users if one not in changed), 1) | {
        node: how.depth for node, how in reached.items() if how.edge.type != "imports"
    }
    depths |= {node: 0 for node in changed if _is_route(view, node)}
    nodes = [node for node in depths if not _is_test_code(view.path_of(node), node)]

    def rank(node: str) -> tuple[int, ...]:
        path = view.path_of(node)
        return not _is_route(view, node), depths[node], path_info(path).is_sideline, node == path

    nodes.sort(key=rank)
    return [view.node(node, depths[node]) for node in nodes[: limits.GRAPH_ITEMS]], len(nodes)


def nearest_tests(view: GraphView, changed: Sequence[str], files: Collection[str]) -> list[SuggestedTest]:
    """`changed` are nodes, and `files` those whose code changed, removed ones included."""
    distances: dict[str, float] = {}
    weights, nearest = Counter[str](), dict[str, str]()
    for node, distance in _walk(view, changed).items():
        path = view.path_of(node)
        if path not in nearest and (test := _test_around(view, node)):
            nearest[path] = test
        if path in nearest or _is_test_file(path):
            distances.setdefault(path, distance)
            weights[path] += 2 ** (_FAR - distance)
    for path in _named_alike(view, files):
        distances[path] = min(distances.get(path, _FAR), _NAMED_ALIKE)
        weights[path] += 2 ** (_FAR + 2)
    ordered = sorted(distances, key=lambda path: (distances[path], -weights[path], path))
    return [SuggestedTest(path, nearest.get(path)) for path in ordered]


def _walk(view: GraphView, changed: Sequence[str]) -> dict[str, int]:
    """Each node's distance, nearest first. It takes likely steps too, since a missed test costs most."""
    distances = dict.fromkeys(changed, 0)
    frontier = list(distances)
    for distance in range(1, _FAR + 1):
        if not frontier or (distance > 1 and len(distances) > _MOST_NODES):
            break
        symbols = {node: symbol for node in frontier if (symbol := view.symbol(node))}
        code = [Located(view.path_of(node), symbol) for node, symbol in symbols.items() if symbol.kind != "test"]
        found = [*(dependents(view, list(symbols), 1) if symbols else ()), *_implicit_users(view, code)]
        if distance == 1:
            found += [edge.source for node in frontier if node not in symbols for edge in view.store.incoming(node)]
        # Looking by name is slow, and adds little to a walk that is wide already.
        if distance == 1 or (distance == 2 and len(code) <= _FEW_NODES):
            found += [view.node_at(one.path, one.line) for one in mentions(view, code)]
        frontier = [node for node in dict.fromkeys(found) if node not in distances]
        distances |= dict.fromkeys(frontier, distance)
    return distances


def mentions(view: GraphView, located: list[Located]) -> Iterator[Mention]:
    """The likelier of the symbols' possible uses."""
    for found in possible_uses(view, located).values() if located else ():
        in_code = [one for one in found if one.form < Form.TEXT]
        if len(in_code) > _MOST_MENTIONS:
            in_code = [one for one in in_code if one.is_near][:_MOST_MENTIONS]
        yield from in_code


def _implicit_users(view: GraphView, located: list[Located]) -> Iterator[str]:
    """A member may run wherever its class is used, and a pytest fixture in each test that has it as a parameter."""
    yield from (parent for one in located if (parent := view.parent(one.id)) and view.symbol(parent))
    for path, fixture in located:
        if posixpath.basename(path) == "conftest.py":
            folder, taken = path.removesuffix("conftest.py"), re.compile(rf"[(,] ?{re.escape(fixture.name)}\b")
            paths = [one for one in view.index.listing.files if one.startswith(folder) and path_info(one).is_test]
            for one, outline in view.index.outlines.get_some(paths).items():
                yield from (symbol_id(one, symbol) for symbol in outline.symbols if taken.search(symbol.signature))


def _named_alike(view: GraphView, files: Collection[str]) -> set[str]:
    """Of several test files with a changed file's name, those that share the most of its path."""
    tests: dict[tuple[str, str], list[str]] = {}
    for path in view.index.listing.files if files else ():
        if path_info(path).is_test and _is_test_file(path):
            tests.setdefault((family_of(path), _subject(path)), []).append(path)
    found: set[str] = set()
    for path in (one for one in files if not path_info(one).is_test):
        nearness = {test: shared_path(path, test) for test in tests.get((family_of(path), _subject(path)), ())}
        found.update(test for test in nearness if nearness[test] == max(nearness.values()))
    return found


@cache
def _subject(path: str) -> str:
    """`cart` for cart.py, cart/index.ts, test_cart.py, cart.spec.ts and cart/tests.py."""
    stem = _TEST_AFFIX.sub("", _stem(path)).strip("_").lower()
    return posixpath.basename(posixpath.dirname(path)).lower() if stem in ("", "index", "init", "mod") else stem


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


@cache
def _is_test_file(path: str) -> bool:
    """Not so the fixtures and helpers beside the tests."""
    is_named_so = bool(_TEST_AFFIX.search(_stem(path))) or posixpath.dirname(path).endswith("__tests__")
    return is_named_so and bool(family_of(path))


def _test_around(view: GraphView, node: str) -> str | None:
    """The test that the node is, or lies in."""
    symbol, path = view.symbol(node), view.path_of(node)
    if symbol is None:
        return None
    if symbol.kind == "test":
        return node if path_info(path).is_test or family_of(path) != "javascript" else None
    match family_of(path):
        case "rust":
            is_test = _is_test_code(path, node)
        case "csharp" | "java":
            is_test = _is_test_file(path)
        case _:
            is_test = _is_test_file(path) and symbol.name.lower().startswith("test")
    if is_test and symbol.kind in FUNCTION_KINDS:
        return node
    return _test_around(view, view.parent(node) or path) if symbol.owners else None


def _is_test_code(path: str, node: str) -> bool:
    return path_info(path).is_test or "::tests::" in node


def _is_route(view: GraphView, node: str) -> bool:
    symbol = view.symbol(node) if " " in node else None
    return symbol is not None and symbol.kind == ROUTE
