"""Finds the lines that give a version or a number which a sentence states, where it names no code that holds them."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from codemoor.anchors.follow.versions import Versions
from codemoor.anchors.records import UNREAD, Stamp
from codemoor.code.paths import path_info
from codemoor.ingest.names import FORBIDS
from codemoor.ingest.past import grep
from codemoor.ingest.prose import Sentence
from codemoor.retrieval.words import STOP_WORDS, word_terms, words
from codemoor.syntax.keys import format_of
from codemoor.syntax.languages import is_program

_VERSION = re.compile(
    r"(?<![\w/.-])(?P<tool>[A-Za-z][A-Za-z-]+)(?:\.?js| CSS)?[*`\]:]*(?:\(\S*\))?(?: versions?)?[*`:|( @]+"
    r"(?P<least>>= ?|≥ ?)?[v^~]?(?P<version>\d{1,4}(?:\.\d{1,4}){0,2})(?:\.x)?(?!\.?\w)[*`]*"
    r"(?P<plus>\+| or (?:later|newer|higher|above))?",
    re.IGNORECASE,
)
_MANIFEST = re.compile(
    r"(?:^|/)(?:package\.json|pyproject\.toml|Cargo\.toml|go\.mod|Gemfile|composer\.json|pom\.xml|requirements\.txt"
    r"|\.tool-versions|\.?mise\.toml|pnpm-workspace\.yaml|Dockerfile|(?:docker-)?compose\.ya?ml"
    r"|\.(?P<node>nvm)rc|\.(?P<tool>\w+)-version|(?P<rust>rust)-toolchain(?:\.toml)?)$"
)
_LOWER_BOUNDS = ("go.mod", "Cargo.toml")
_SPELLINGS = {"nodejs": "node", "golang": "go", "postgresql": "postgres", "tailwind": "tailwindcss"}
# After other names, as in "OAuth 2" and "uuid v4", a number need not be the package's version.
_PLATFORMS = re.compile(r"node|python|go|ruby|rust|pnpm|yarn|react|next|vue|rails|django|typescript|tailwindcss")
_DOTTED = r"\d{1,9}(?:\.\d{1,9})*"
_READ_FILES = 60

_NUMBER = re.compile(r"(?<![\w.#/-])\d{1,15}(?:\.\d+)?(?![\d/-]|\.\d)")
_LITERAL = re.compile(
    r"(?:\b(?:is|are|defaults?|to|returns?|uses?|as)|[=:])[ *(]{0,3}"
    r"""(?:[`"']{1,2}(?P<quoted>[\w./:@-]{1,80})[`"']|(?P<bare>true|false|(?-i:[A-Z]{3,}))\b)""",
    re.IGNORECASE,
)
_NO_CLAIM = re.compile(
    r"\b(?:step|phase|stage|part|rule|section|option|line|issue)s? \d+|\b(?:e\.g\.|example|such as)[^)]*", re.IGNORECASE
)
_NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_TIMES = re.compile(rf"\b({'|'.join(_NUMBER_WORDS)}) (?:times|tries|retries|attempts)\b", re.IGNORECASE)
# What a sentence is about, and the names of the settings for it, where the two share no words.
_TOPICS = (
    (re.compile(r"(?i)\b(?:(?:re)?tr(?:y|ies|ied)|attempt\w*)\b"), re.compile(r"(?i)tries|retry_?count|attempts")),
    (re.compile(r"(?i)\bcoverage\b"), re.compile(r"(?i)fail.under|coverage|^(?:lines|threshold)$")),
)
_FLAG = re.compile(r"--(?P<name>[a-z][\w.-]*)=(?P<value>\d+(?:\.\d+)?)")
_TOOL = re.compile(r"\b(?:jest|vitest|mocha|playwright|cypress|eslint|biome|prettier|webpack|vite|rollup)\b")
_SCRIPT = re.compile(r'\s*"(?:test|lint|format|build|dev|e2e)[\w:-]*"\s*:(.*)')
_QUANTITY = re.compile(r"\b(\d{1,6})[ -]?(s|sec|second|min|minute|h|hour|day)s?\b")
_FACTORS = {"s": (1_000,), "m": (60, 60_000), "h": (60, 3_600, 3_600_000), "d": (24, 86_400, 86_400_000)}
_THOUSANDS = re.compile(r"(?<=\d)[,_](?=\d{3}(?!\d))")
_SETTING = re.compile(
    r"""\s*(?:[a-z]+ )*["']?(?P<name>[A-Za-z][\w.-]*)["']?(?:: ?\w+)?\s*(?::?=|:)\s*["']?"""
    r"""(?P<value>\d+(?:\.\d+)?)["']?[,;]?\s*(?:(?:#|//).*)?"""
)
_HAS_VALUE = r"[`*]*(?: is(?: set to)?| defaults to| \(default:?| \(|:| ?=) ?[`*]*(\d+(?:\.\d+)?)(?![\d/-]|\.\d)"
_SUPPOSES = re.compile(r"\b(?:set|pass|use|try|if|when|with|unless|example|e\.g|from|to)\b", re.IGNORECASE)
_UNITS = (1, 24, 60, 100, 1_000, 1_024, 1_440, 3_600, 60_000, 86_400, 10**6, 2**20, 3_600_000, 86_400_000, 10**9)


class ValueLine(NamedTuple):
    path: str
    line: int
    value: str
    stated: str

    @property
    def agrees(self) -> bool:
        """As far as both go, so that 22 agrees with 22.11."""
        return all(one == other for one, other in zip(self.value.split("."), self.stated.split("."), strict=False))


def states_number(text: str) -> bool:
    return bool(_NUMBER.search(text) or _VERSION.search(text) or _TIMES.search(text))


def stated_tools(sentence: Sentence) -> list[str]:
    """Those that it says are used. Beside a second one, a tool may be the former or the unwanted one."""
    tools = sorted(set(_TOOL.findall(sentence.text.lower())))
    return tools if len(tools) == 1 and not FORBIDS.search(sentence.prose()) else []


def stated_values(text: str) -> set[str]:
    """Its numbers, also in smaller units, and what it gives after a word such as "is". A 0 or a 1 tells nothing."""
    text = _NO_CLAIM.sub("", text)
    numbers = set(_NUMBER.findall(_THOUSANDS.sub("", text)))
    numbers.update(str(_NUMBER_WORDS.index(word) + 2) for word in words(text) if word in _NUMBER_WORDS)
    for number, unit in _QUANTITY.findall(text):
        numbers.update(str(int(number) * factor) for factor in _FACTORS[unit[0]])
    return (numbers - {"0", "1"}) | {"".join(literal) for literal in _LITERAL.findall(text)}


def values_in(lines: Sequence[str], values: set[str]) -> set[str]:
    code = _THOUSANDS.sub("", "\n".join(lines))
    return {
        one for one in values if re.search(rf"(?<![\w.-]){re.escape(one)}(?![\d_]|\.\d*[1-9]|(?<=\D)[\w-])", code, re.I)
    }


class Values:
    """In one version of the project."""

    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._settings: dict[str, list[tuple[str, int, str]]] = {}

    def versions(self, sentence: Sentence) -> Iterator[list[ValueLine]]:
        """For each version that is stated, the lines that give one for its tool in the nearest manifests."""
        for stated in _VERSION.finditer(sentence.text):
            tool = _SPELLINGS.get(stated["tool"].lower(), stated["tool"].lower())
            gives = re.compile(rf"(?<![\w/-])(?:requires-)?{tool}(?:js)?(?:[-_. ]?version)?(\W{{1,8}})v?({_DOTTED})")
            found = [
                (ValueLine(path, number, given[2], stated["version"]), ">" in given[1] or path.endswith(_LOWER_BOUNDS))
                for path, number, line in self._manifest_lines
                if tool in line and (given := gives.search(line))
            ]
            found = [one for one in found if one[0].path.startswith(f"{sentence.folder}/")] or found
            bounds = [line for line, is_bound in found if is_bound]
            pins = [line for line, is_bound in found if not is_bound]
            # A pin may rise while the lowest version that works stays.
            if stated["least"] or stated["plus"]:
                pins = []
            lines = [line for line in (*bounds, *pins) if line.agrees]
            if not lines and _PLATFORMS.fullmatch(tool) and not FORBIDS.search(sentence.prose()):
                lines = pins or [line for line in bounds if _numbers(line.value) > _numbers(line.stated)]
            nearest = min((_distance(line.path, sentence.folder) for line in lines), default=None)
            yield [line for line in lines if _distance(line.path, sentence.folder) == nearest]

    def settings(self, sentence: Sentence) -> Iterator[ValueLine]:
        """For each number, the one line that gives it to a name which is made of the sentence's words."""
        said = set(word_terms(f"{sentence.lead} {sentence.text}"))
        text = _THOUSANDS.sub("", _NO_CLAIM.sub("", sentence.text))
        counts = (str(_NUMBER_WORDS.index(word.lower()) + 2) for word in _TIMES.findall(text))
        for number in dict.fromkeys((*_NUMBER.findall(text), *counts)):
            scored = []
            for path, line, name in self._settings_of(number):
                own = set(word_terms(" ".join(word for word in words(name) if word not in STOP_WORDS)))
                shared = len(own & said)
                # One word, such as "port", is enough only beside a number that is rare.
                is_named = shared >= (1 if len(number) > 3 else 2) and 2 * shared > len(own)
                if is_named or any(topic.search(text) and names.search(name) for topic, names in _TOPICS):
                    scored.append((-shared, path.count("/"), path, line))
            scored.sort()
            if scored and sum(one[:2] == scored[0][:2] for one in scored) == 1:
                yield ValueLine(*scored[0][2:], number, number)

    def scripts(self, tool: str) -> list[ValueLine]:
        """The lines of the packages' usual scripts that run a tool."""
        scripts = ((path, number, _SCRIPT.match(line)) for path, number, line in self._manifest_lines)
        return [ValueLine(path, at, tool, tool) for path, at, one in scripts if one and tool in _TOOL.findall(one[1])]

    def _settings_of(self, number: str) -> list[tuple[str, int, str]]:
        commit, tree = self._versions.history.head.commit, self._versions.working_tree
        if commit and number not in self._settings and number not in ("0", "1"):
            digits = "_?".join(number).replace(".", "[.]")
            paths = {
                path
                for path, blob in tree.items()
                if blob != UNREAD and not path_info(path).is_sideline and (is_program(path) or format_of(path))
            }
            found = grep(self._versions.index.checkout, commit, paths, "-E", "-e", f"[:=] *[\"']?{digits}([^0-9]|$)")
            self._settings[number] = [
                (path, line, setting["name"])
                for path, line, text in found
                if path in paths
                and (setting := _SETTING.fullmatch(_THOUSANDS.sub("", text[:300])) or _FLAG.search(text))
                if setting["value"] == number
            ]
        return self._settings.get(number, [])

    @cached_property
    def _manifest_lines(self) -> list[tuple[str, int, str]]:
        """In lower case. A file that is named after its tool has that name put before each line."""
        tree = self._versions.working_tree
        named = {path: match for path in tree if (match := _MANIFEST.search(path)) and not path_info(path).is_sideline}
        paths = sorted(named, key=lambda path: path.count("/"))[:_READ_FILES]
        found = []
        for path, text in self._versions.texts({path: tree[path] for path in paths if tree[path] != UNREAD}).items():
            tool = "node" if named[path]["node"] else named[path]["tool"] or named[path]["rust"]
            for number, line in enumerate(text.lower().split("\n"), start=1):
                if not line.lstrip().startswith(("#", "//")):
                    found.append((path, number, f"{tool} {line.removeprefix('channel')}" if tool else line))
        return sorted(found)


def other_number(sentence: Sentence, stamp: Stamp, line: int, code: str) -> ValueLine | None:
    """When the sentence says what a constant or a key is, and its line gives a number that no unit explains."""
    name = stamp.bare_name.rpartition(".")[2]
    stated = re.search(rf"\b{re.escape(name)}{_HAS_VALUE}", _THOUSANDS.sub("", sentence.text))
    setting = _SETTING.fullmatch(_THOUSANDS.sub("", code[:300]))
    if not (stated and setting) or _SUPPOSES.search(sentence.text[: stated.start()]):
        return None
    value = float(setting["value"])
    numbers = map(float, _NUMBER.findall(_THOUSANDS.sub("", sentence.text)))
    if any(one * unit == value or value * unit == one for one in numbers for unit in _UNITS):
        return None
    return ValueLine(stamp.path, line, setting["value"], stated[1])


def _distance(path: str, folder: str) -> tuple[bool, int]:
    return posixpath.dirname(path) != folder, path.count("/")


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
