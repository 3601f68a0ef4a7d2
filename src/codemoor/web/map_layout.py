"""Places modules in rows, each above what it uses, and routes the dependencies between the boxes."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from statistics import fmean
from typing import NamedTuple
from unicodedata import east_asian_width

from codemoor.core.text import counted

_Pair = tuple[int, int]

BOX_HEIGHT = 46
_GAP = 26
_WIDEST_GAP = 64
_ROW_GAP = 36
_MARGIN = 18
_LAYERS = 6
_SWEEPS = 4
_ALL_DRAWN = 16

_NAME_CHARACTERS = 26
_NAME_PIXELS = 7.9
_DETAIL_PIXELS = 6.4
_PADDING = 24
_NARROWEST = 84


class ModuleBox(NamedTuple):
    x: int
    y: int
    width: int

    @property
    def middle(self) -> float:
        return self.x + self.width / 2


class Arrow(NamedTuple):
    source: int
    target: int
    path: str
    thickness: float
    is_strong: bool


class Picture(NamedTuple):
    width: int
    height: int
    boxes: dict[int, ModuleBox]
    """In reading order."""
    arrows: list[Arrow]
    divider: int | None
    """The height below which the modules without a dependency stand."""


class Label(NamedTuple):
    name: str
    size: str
    notes: str
    width: int


def lay_out(widths: Sequence[int], weights: Mapping[_Pair, int], receding: set[int], width: int) -> Picture:
    """Modules are known by their position in `widths`. A pair is a dependent, and what it uses."""
    order = _dependents_first(weights)
    downward = sorted(
        (pair for pair in weights if order.index(pair[0]) < order.index(pair[1])),
        key=lambda pair: (not receding.isdisjoint(pair), -weights[pair], pair),
    )
    strong = list(weights) if len(weights) <= _ALL_DRAWN else _strongest(downward, len(order))
    rows = [row for layer in _layers(order, downward, strong) for row in _wrapped(layer, widths, width)]
    loose = _wrapped([one for one in range(len(widths)) if one not in order], widths, width)
    boxes = _untangled(rows, strong, widths, width)
    bottom = _MARGIN + len(rows) * (BOX_HEIGHT + _ROW_GAP)
    divider = bottom - _ROW_GAP // 3 if rows and loose else None
    bottom += _GAP if divider else 0
    for row in loose:
        boxes |= _placed(row, widths, width, bottom, _GAP)
        bottom += BOX_HEIGHT + _MARGIN
    heaviest = max(weights.values(), default=1)
    arrows = [
        Arrow(*pair, _route(boxes, *pair), round(1 + 1.6 * ((weight - 1) / heaviest) ** 0.5, 1), pair in strong)
        for pair, weight in weights.items()
    ]
    return Picture(width, bottom, dict(sorted(boxes.items(), key=lambda one: (one[1].y, one[1].x))), arrows, divider)


def label_of(name: str, kind: str, files: int, note_count: int) -> Label:
    half = _NAME_CHARACTERS // 2
    if len(name) > _NAME_CHARACTERS:
        name = f"{name[: half - 1]}…{name[-half:]}"
    size = kind if kind in ("gone", "file") else counted(files, "file")
    notes = counted(note_count, "note") if note_count else ""
    columns = sum(2 if east_asian_width(character) in "WF" else 1 for character in name)
    detail = len(f"{size} · {notes}" if notes else size)
    return Label(
        name, size, notes, max(_NARROWEST, round(max(columns * _NAME_PIXELS, detail * _DETAIL_PIXELS)) + _PADDING)
    )


def _dependents_first(weights: Mapping[_Pair, int]) -> list[int]:
    """An order in which little weight points backwards, and none unless there is a cycle."""
    left = sorted({one for pair in weights for one in pair})
    first: list[int] = []
    last: list[int] = []
    while left:
        uses = {one: sum(weights.get((one, other), 0) for other in left) for one in left}
        used = {one: sum(weights.get((other, one), 0) for other in left) for one in left}
        chosen = max(left, key=lambda one: (not uses[one], uses[one] / (uses[one] + used[one] or 1)))
        if uses[chosen]:
            first.append(chosen)
        else:
            last.append(chosen)
        left.remove(chosen)
    order = first + last[::-1]
    # Twice over, each module moves to the place where the least weight points backwards.
    for one in order * 2:
        order.remove(one)
        costs = [0, *accumulate(weights.get((one, other), 0) - weights.get((other, one), 0) for other in order)]
        order.insert(costs.index(min(costs)), one)
    return order


def _strongest(downward: list[_Pair], modules: int) -> list[_Pair]:
    """Each module's own strongest, so that none looks unconnected, and then the strongest of all."""
    own = {one: pair for pair in reversed(downward) for one in pair}
    return list(dict.fromkeys((*own.values(), *downward)))[: max(_ALL_DRAWN, modules + 2)]


def _layers(order: list[int], downward: list[_Pair], strong: list[_Pair]) -> list[list[int]]:
    """The modules by depth. A dependency that is not strong counts only if the picture stays within `_LAYERS`."""
    pairs = [pair for pair in downward if pair in strong]
    above, below = _depths(order, pairs)
    for source, target in downward:
        if above[source] + 1 + below[target] < _LAYERS:
            pairs.append((source, target))
            if above[target] <= above[source] or below[source] <= below[target]:
                above, below = _depths(order, pairs)
    for one in order:
        # What nothing uses stands just above what it uses.
        above[one] = above[one] or min((above[target] for source, target in pairs if source == one), default=1) - 1
    return [[one for one in order if above[one] == depth] for depth in sorted(set(above.values()))]


def _depths(order: list[int], pairs: list[_Pair]) -> tuple[dict[int, int], dict[int, int]]:
    """For each module, the longest chain above it, and the longest below."""
    above, below = dict.fromkeys(order, 0), dict.fromkeys(order, 0)
    ordered = sorted(pairs, key=lambda pair: order.index(pair[0]))
    for source, target in ordered:
        above[target] = max(above[target], above[source] + 1)
    for source, target in reversed(ordered):
        below[source] = max(below[source], below[target] + 1)
    return above, below


def _wrapped(layer: list[int], widths: Sequence[int], width: int) -> list[list[int]]:
    rows: list[list[int]] = []
    for one in layer:
        if not rows or sum(widths[other] + _GAP for other in rows[-1]) + widths[one] > width - 2 * _MARGIN:
            rows.append([])
        rows[-1].append(one)
    return rows


def _untangled(rows: list[list[int]], strong: list[_Pair], widths: Sequence[int], width: int) -> dict[int, ModuleBox]:
    """Sorts each row by where its modules' neighbours are."""
    boxes: dict[int, ModuleBox] = {}

    def pull(one: int) -> float:
        neighbours = [other for pair in strong if one in pair for other in pair if other != one and other in boxes]
        return fmean([boxes[other].middle for other in neighbours] or [width / 2])

    for _ in range(_SWEEPS):
        for number, row in enumerate(rows):
            top = _MARGIN + number * (BOX_HEIGHT + _ROW_GAP)
            boxes |= _placed(sorted(row, key=pull), widths, width, top, _WIDEST_GAP)
    return boxes


def _placed(row: list[int], widths: Sequence[int], width: int, top: int, widest_gap: int) -> dict[int, ModuleBox]:
    spare = width - sum(widths[one] for one in row)
    gap = min(widest_gap, (spare - 2 * _MARGIN) // max(len(row) - 1, 1))
    left, boxes = (spare - gap * (len(row) - 1)) // 2, {}
    for one in row:
        boxes[one] = ModuleBox(left, top, widths[one])
        left += widths[one] + gap
    return boxes


def _route(boxes: Mapping[int, ModuleBox], source: int, target: int) -> str:
    """An SVG path, with its arrowhead, that passes through the gaps of the rows on its way."""
    start, end = boxes[source], boxes[target]
    sign = 1 if start.y < end.y else -1
    # Upward arrows keep to one side, so that the two arrows of a cycle do not cover each other.
    side = 0 if sign > 0 else 9
    x, y = _port(start, end) + side, start.y + (BOX_HEIGHT if sign > 0 else 0)
    end_x, end_y = _port(end, start) + side, end.y + (BOX_HEIGHT + 1 if start.y > end.y else -1)
    path = f"M{x:.0f} {y}"
    if start.y == end.y:
        return f"{path}C{x:.0f} {y - 22} {end_x:.0f} {y - 22} {end_x:.0f} {end_y}m-3.5 -5l3.5 5l3.5 -5"
    between = sorted({box.y for box in boxes.values() if min(start.y, end.y) < box.y < max(start.y, end.y)})[::sign]
    for passed, top in enumerate(between):
        row = [box for box in boxes.values() if box.y == top]
        gap = _nearest_gap(row, x + (end_x - x) / (len(between) - passed + 1), 7 + (source + 2 * target) % 4 * 4)
        near, far = (top, top + BOX_HEIGHT)[::sign]
        path += f"{_curve(x, y, gap, near)}V{far}"
        x, y = gap, far
    return f"{path}{_curve(x, y, end_x, end_y - 5 * sign)}V{end_y}m-3.5 {-5 * sign}l3.5 {5 * sign}l3.5 {-5 * sign}"


def _port(box: ModuleBox, other: ModuleBox) -> float:
    """Where an arrow meets the box's edge: off its middle, toward the other box."""
    reach = box.width / 2 - 24
    return box.middle + max(-reach, min(reach, (other.middle - box.middle) / 6))


def _nearest_gap(row: list[ModuleBox], x: float, clearance: int) -> float:
    for box in row:
        if box.x - 7 < x < box.x + box.width + 7:
            return max(box.x - clearance, 2) if x < box.middle else box.x + box.width + clearance
    return x


def _curve(x: float, y: int, end_x: float, end_y: int) -> str:
    half = (y + end_y) // 2
    return f"C{x:.0f} {half} {end_x:.0f} {half} {end_x:.0f} {end_y}"
