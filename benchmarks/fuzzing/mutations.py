"""Damages a valid sample: its bytes, its lines, or the values in it."""

import json
import re
from contextlib import suppress
from random import Random
from typing import Any

_SIGNS = [*"\0\n\r\t \"'`\\/:;,.#*?!&|<>=-_~@$%^+()[]{}", "\ufeff", "\u2028", "\x85", "\x1b", "é", "İ", "²", "٣", "😀"]
_PHRASES = ["---\n", "<<<<<<< a\n", "```", "::", "**", "../", "$$$", "<!--", "/*", '"""', "\\u0000", "\\ud800", "[z-a]"]
_NUMBERS = ["0", "-1", "1e999", "nan", "inf", "NaN", "1.5", "0x10", "9" * 19, "9" * 400, "9" * 5000]
_DATES = ["0001-01-01T00:00:00+14:00", "0001-01-01", "9999-12-31T23:59:59.999999", "9999-12-31", "2026-02-30"]
_SHAPES = ["", "null", "true", "[]", "{}", '""', "[[]]", "[1]", "[{}]", '{"a": 1}', "{a = 1}", "*a", "&a", "!!set {}"]
_TEXTS = ['"\\u0000"', '"\\ud800"', '"~nobody-here"', '" "', '"a\\nb"', f'"{"a" * 300}"', "[" * 2000 + "]" * 2000]
_LITERALS = [*_NUMBERS, *_DATES, *_SHAPES, *_TEXTS]
_VALUES = [None, True, 0, -1, 0.5, 2**31, 2**63, 10**400, float("inf"), float("nan"), [], {}, [[]], [None], {"a": 1}]
_WORD = re.compile(rb"[\w.-]+")
_ASSIGNED = re.compile(rb"(?<=[:=] )[^\n]+")
_QUOTED = re.compile(rb'"([^"\n]*)"')
_MOST_BYTES = 200_000


def mutate(data: bytes, random: Random) -> bytes:
    if data.startswith(b'{"') and random.random() < 0.7:
        with suppress(ValueError):
            return json.dumps(mutate_value(json.loads(data), random)).encode()
    for _ in range(random.choice((1, 1, 1, 2, 4))):
        data = _mutate_once(data, random)[:_MOST_BYTES]
    return data


def mutate_value(value: Any, random: Random) -> Any:
    """Changes one place in what JSON can hold."""
    if isinstance(value, dict) and value and random.random() < 0.95:
        key = random.choice(list(value))
        others = {name: one for name, one in value.items() if name != key}
        return others if random.random() < 0.1 else value | {key: mutate_value(value[key], random)}
    if isinstance(value, list) and value and random.random() < 0.8:
        index = random.randrange(len(value))
        return [*value[:index], mutate_value(value[index], random), *value[index + 1 :]]
    if isinstance(value, str) and random.random() < 0.6:
        return mutate(value.encode(errors="replace"), random).decode(errors="surrogateescape")
    return random.choice(random.choice((_VALUES, _LITERALS, _SIGNS)))


def _mutate_once(data: bytes, random: Random) -> bytes:
    start = random.randint(0, len(data))
    end = min(len(data), start + random.choice((1, 2, 8, 40)))
    sign = random.choice(random.choice((_SIGNS, _PHRASES))).encode()
    lines = data.splitlines(keepends=True) or [b""]
    match random.randrange(16):
        case 0:
            return data[:start] + random.randbytes(end - start) + data[end:]
        case 1:
            return data[:start] + data[end:]
        case 2:
            return data[:start]
        case 3:
            return data[:start] + random.choice((sign, data[start:end])) * random.choice((2, 300, 20_000)) + data[end:]
        case 4:
            lines.insert(random.randrange(len(lines)), random.choice(lines))
            return b"".join(lines)
        case 5:
            del lines[random.randrange(len(lines))]
            return b"".join(lines)
        case 6 | 7 | 8 if places := list(_QUOTED.finditer(data)):
            place = random.choice(places)
            inside = json.dumps(_mutate_once(place[1], random).decode(errors="replace")).encode()
            return data[: place.start()] + random.choice((inside, random.choice(_TEXTS).encode())) + data[place.end() :]
        case 9 | 10 | 11 | 12 | 13 if places := list(random.choice((_WORD, _ASSIGNED)).finditer(data)):
            place = random.choice(places)
            return data[: place.start()] + random.choice(_LITERALS).encode() + data[place.end() :]
    return data[:start] + sign + data[start:]
