"""Picks the names of code and the paths out of prose. An ordinary word is never one, even when code has that name."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from codemoor.anchors.records import Stamp
from codemoor.syntax.records import plain_name

_FENCED = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)", re.DOTALL | re.MULTILINE)
_ADDRESS = re.compile(r"\b[a-z]{2,10}://\S+")
_MENTION = re.compile(
    r"`(?P<quoted>[^`\n]{1,300})`"
    r"|\b(?P<route>(?:GET|POST|PUT|PATCH|DELETE) /(?:[\w/{}<>:\[\]*.-]{0,300}[\w/}>\]*])?)"
    r"|(?<![\w:])(?P<element><[A-Z][a-z][\w.]*+)(?: ?/?>| (?=\w++=))"
    r"|(?<![\w./\\@$-])(?P<name>(?:(?:\w++\.)?\(\*[\w.]++\)\.)?[^\W\d]\w*+(?:(?:\.|::|#)[^\W\d]\w*+)*+)"
    r"(?P<call>\((?!e?s\)))?(?![/\\@]|-\w)"
)
_CODE_SHAPE = re.compile(r"[^\W_]_|_[^\W_]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|\.|::|#")
_QUOTED_NAME = re.compile(
    r"(?:(?:await|new|def|fn|func|function|class|struct|enum|trait|interface|&mut) )?(?:[@&]|\*(?=[A-Z]))?"
    r"(?P<name>[\w$.:#>-]+[!?]?)(?:\(.*\)|\[\]|\{\})?;?"
)
_QUOTED_ELEMENT = r"(<[A-Z][\w.]*+)(?: .*|/)?>"
_QUOTED_TRAIT_METHOD = r"<.* as .*>::.*"
_JAVADOC_LINK = r"[\w.]+#\w+\([\w.<>\[\], ]+\)"
_NAME_MARK = r"[?!](?=[,)]| [a-z]|\.(?!\S))"
_FILE_NAME = re.compile(r"[a-z][\w-]*\.(?:cfg|conf|css|csv|env|html|ini|json|lock|md|sql|toml|txt|xml|ya?ml)")
_BRANCHES = ("main", "master", "develop", "release", "staging")
_ABOUT_GIT = re.compile(r"\b(?:push|merge|rebase|branch|pull request|PR)(?:e?[sd])?\b", re.IGNORECASE)
_RECEIVER = re.compile(r"^(?:self|this|cls|Self|crate)(?:\.|::)|^(?:super::)+")
_PATH = re.compile(
    r"`(?P<quoted>[^`\n:#]{1,300})(?:(?::|#L)(?P<quoted_lines>\d+(?:-L?\d+)?)(?::\d+)?)?`"
    r"(?P<quoted_folder> (?:folder|director))?"
    r"|(?<![\w./\\@$~*{}<>-])(?P<bare>(?:[\w.@+$/\\-]|(?<=/)(?:\[+[\w.-]+\]+|\([\w-]+\))){1,300}+)"
    r"(?:(?::|#L)(?P<lines>\d+(?:-L?\d+)?))?(?![(*{<]|::|:[^\W\d])(?P<folder> (?:folder|director))?"
)
_PATH_SHAPE = re.compile(r"[\w\])]/|^\.[a-z]\w|\w\.[A-Za-z]\w*$|^(?:[A-Z][a-z]+file|CODEOWNERS|LICENSE|VERSION)$")
_NO_PATH = re.compile(r"(?i:(?:node|next|nuxt|nest|vue|react|express|three|chart|ember)\.js)|e\.g|i\.e|and/or")
_COMMAND = re.compile(
    r"(?<![\w./-])(?P<runner>npm(?: run(?:-script)?|(?= (?:test|start)\b))|(?:pnpm|yarn|composer)(?: run)?|bun run"
    r"|deno task|task|just|make)(?: -[sj]\d*| --silent)? (?P<name>\w(?:[\w:./-]*\w)?+)"
    r"(?! (?:-[wCF]|--(?:workspace|filter|prefix)))"
)
_COMMAND_START = re.compile(r"(?:`|&& |\$ |^\s*|\b[A-Z_]+=\S+ )\Z", re.MULTILINE)
_TO_RUN = re.compile(r"(?:\b(?:[Rr]un(?:s|ning)?|[Uu]ses?|with|via|then|before|after|by)|[.:,(]) ?\Z")
_SETTING = re.compile(
    r"""`\[{0,2}["']?(?P<quoted>[\w@$][\w@./:-]*?)["']?(?:\]{1,2}| ?= ?[^`=\n]+|: [^`\n]+|(?<=["']):[^`\n]+)`"""
    r"|(?<![\w./`-])(?P<dotted>[A-Za-z][\w-]*+(?:\.[A-Za-z][\w-]*+)++)(?![(/])"
)


class Command(NamedTuple):
    runner: str
    name: str
    """Of the script or the target."""


class PathMention(NamedTuple):
    path: str
    """A folder's may end in a slash."""
    lines: str = ""


def mentions_code(text: str) -> bool:
    return any(
        mentioned(text) for mentioned in (mentioned_names, mentioned_paths, mentioned_commands, mentioned_settings)
    )


def mentioned_paths(text: str) -> list[PathMention]:
    """What is written like a path: `a/b`, `b.ts:12`, `.nvmrc`, `Makefile`. Whether it is one, the files decide."""
    found = []
    for match in _PATH.finditer(_prose(text)):
        path = (match["quoted"] or match["bare"].rstrip(".")).replace("\\", "/")
        if " " in path:
            found += mentioned_paths(path)
        if match["folder"] or match["quoted_folder"]:
            path = path.rstrip("/") + "/"
        if _PATH_SHAPE.search(path) and not _NO_PATH.fullmatch(path):
            found.append(PathMention(path, match["lines"] or match["quoted_lines"] or ""))
    return list(dict.fromkeys(found))


def mentioned_commands(text: str) -> list[Command]:
    """Such as `npm run build` and `make lint`, also in code blocks. In a sentence, "make" and its like are none."""
    found = []
    for match in _COMMAND.finditer(text):
        runner, before = match["runner"].split()[0], text[max(match.start() - 60, 0) : match.start()]
        is_run = _COMMAND_START.search(before) or (runner == "make" and _TO_RUN.search(before))
        is_elsewhere = re.search(r"\bcd \S+ ?(?:&&|;) ?\Z", before)
        if (is_run or runner not in ("make", "just", "task")) and not is_elsewhere:
            found.append(Command(runner, match["name"]))
    return list(dict.fromkeys(found))


def mentioned_settings(text: str) -> list[str]:
    """The names that only a key can have: `tool.ruff.line-length`, or those in `[tool.ruff]` and `"strict": true`."""
    names = (match["quoted"] or match["dotted"] for match in _SETTING.finditer(_prose(text)))
    return [name for name in dict.fromkeys(names) if not _FILE_NAME.fullmatch(name)]


def is_still_named(text: str, stamp: Stamp) -> bool:
    """Whether a text that was edited has the stamp's bare name, the path that it is of, or a line of its file."""
    if stamp.is_key:
        names = [*mentioned_names(text), *mentioned_settings(text), *(one.name for one in mentioned_commands(text))]
        last = stamp.bare_name.rpartition(".")[2]
        if any(re.search(rf"(?:^|[.:#]){re.escape(last)}$", name) for name in names):
            return True
    elif stamp.is_symbol and re.search(rf"(?<![\w.:#]){re.escape(stamp.bare_name)}(?!\w)", text):
        return True
    name = PurePosixPath(stamp.path).name
    paths = (one.path for one in mentioned_paths(text) if one.lines or not stamp.is_symbol)
    return any(PurePosixPath(path).name == name for path in paths)


def mentioned_names(text: str) -> list[str]:
    """Whatever is in backticks, and what is written like code: `a_b`, `aB`, `Owner.name`, `call()`, `GET /path`."""
    names = []
    for match in _MENTION.finditer(_prose(text)):
        if quoted := match["quoted"]:
            names.append(_quoted_name(quoted.strip()))
        elif match["element"]:
            names.append(f"{match['element']}>")
        elif match["route"]:
            names.append(match["route"])
        elif match["call"] or _CODE_SHAPE.search(match["name"]):
            names.append(_bare_name(match))
    branches = _BRANCHES if _ABOUT_GIT.search(text) else ()
    names = [name for name in names if name and name not in branches and not _FILE_NAME.fullmatch(name)]
    return list(dict.fromkeys(_RECEIVER.sub("", name) for name in names))


def _prose(text: str) -> str:
    return _ADDRESS.sub(" ", _FENCED.sub(" ", text))


def _quoted_name(quoted: str) -> str:
    if element := re.fullmatch(_QUOTED_ELEMENT, quoted):
        return f"{element[1]}>"
    if re.fullmatch(_JAVADOC_LINK, quoted) or re.fullmatch(_QUOTED_TRAIT_METHOD, quoted):
        return quoted
    simple = _QUOTED_NAME.fullmatch(plain_name(quoted))
    return simple["name"] if simple else quoted


def _bare_name(match: re.Match[str]) -> str:
    """With the parameters that pick an overload, or with a `?` or `!` that does not end the sentence."""
    name, text, end = plain_name(match["name"]), match.string, match.end("name")
    if link := re.compile(_JAVADOC_LINK).match(text, match.start()):
        return link[0]
    is_marked = re.compile(_NAME_MARK).match(text, end) or ("#" in name and text.startswith(("?", "!"), end))
    return name + text[end] if is_marked else name
