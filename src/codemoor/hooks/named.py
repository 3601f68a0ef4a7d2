"""Finds the commands and paths that a rule names in its text, and tells what it forbids from what it asks for."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

from codemoor.hooks.command_line import Words, commands_in
from codemoor.hooks.rules import Conditions

_Stance = Literal["wanted", "forbidden", "occasion", "subject"]

_READ_CHARACTERS = 3_000
_TOKEN = re.compile(r"""`[^`\n]+`|"[^"\n]+"|(?<!\w)'[^'\n]+'(?!\w)|[^\s`",;:!?()]*[^\s`",;:!?().]|[,;:.!?()\n]""")
_CLAUSE_ENDS = {".", ";", "!", "?", "\n", "-", "–", "—", "but"}  # noqa: RUF001
_OPENING: dict[_Stance, str] = {
    "forbidden": "avoid can't cannot don't dont mustn't neither never no nor not over shouldn't stop than",
    "occasion": "after before when whenever",
    "wanted": "always except only please prefer unless without",
}
_STANCES = {word: stance for stance, words in _OPENING.items() for word in words.split()}
_REASONS = {"because", "otherwise", "since", "so", "which"}
# What follows its subject, as in "npm is banned".
_BAN = re.compile(
    r"(?:is|are) (?:banned|forbidden|prohibited|deprecated|off-limits|read-only|not|never)\b"
    r"|(?:must|should|may|shall)(?:n't| not| never) be\b"
)
# After a comma, these start a clause of its own, and not the next item of a list.
_NEW_CLAUSE = re.compile(
    r"[,:(](?= ?(?:(?:just |and )?(?:use|run|call|edit|change|go|it|they|we|this|that)\b"
    r"|(?:`[^`]*`|[\w.-]+) (?:is|are|only|instead|does|works)\b))"
)
_RUNNING = {"run", "running", "use", "using", "call", "calling", "invoke", "execute", "with", "via"}
_LEADING = {*_RUNNING, "or", "and", "of", "to", "ever", ",", "(", ":", "bare", "plain", "raw"}
# These end a command that is written without backticks.
_PLAIN = {
    *_STANCES,
    *_REASONS,
    *_RUNNING,
    *"""a again against all an and any anymore anything anywhere are as at be by command commands etc ever for from
    here if in inside instead into is it its may must of on or our outside rather shall should that the them
    there these this those to under until we while yourself""".split(),  # noqa: SIM905
}
# In "never test against production" and "never make it public", these are no programs.
_VERBS = set(
    """alias cut date diff echo exit export file find go head install join kill less link look make more open patch
    print read return set sleep sort source split tail test time touch type wait watch which write""".split()  # noqa: SIM905
)
_GIT_VERBS = {
    **{verb: f"git {verb}" for verb in ("commit", "merge", "push", "rebase", "stash", "cherry-pick")},
    "committing": "git commit",
    "pushing": "git push",
    "merging": "git merge",
    "rebasing": "git rebase",
    "amend": "git commit --amend",
    "force-push": "git push --force",
    "force-pushing": "git push --force",
}
_PACKAGE_MANAGERS = ({"npm", "pnpm", "yarn", "bun"}, {"pip", "uv", "poetry", "pipenv", "pdm"})
_PATH = re.compile(r"(?!e\.g$|i\.e$|and/or$)[\w@./*{}\[\],+-]*(?:[/*]|\.[a-z])[\w@./*{}\[\],+-]*|[A-Z]\w+file")


class _Mention(NamedTuple):
    stance: _Stance
    text: str
    is_command: bool


def named_in(text: str, is_rule: bool) -> Conditions:
    """A statement of fact names only what it warns against, or what it is about."""
    mentions = [mention for clause in _clauses(text[:_READ_CHARACTERS]) for mention in _mentions(clause)]
    forbids = any(one.stance == "forbidden" for one in mentions)
    commands: list[Words] = []
    wanted: list[Words] = []
    for stance, written, is_command in mentions:
        for found in commands_in(written) if is_command else ():
            if stance == "forbidden" or (stance == "occasion" and is_rule) or (stance == "subject" and not forbids):
                commands.append(found[0])
            elif stance == "wanted":
                wanted.append(found[0])
                commands += _lesser_forms(found) if is_rule else ()
    paths = [one for one in mentions if not one.is_command]
    globs = [one.text for one in paths if one.stance == "forbidden"]
    if is_rule and not globs:
        globs = [one.text for one in paths]
    return Conditions(tuple(commands), tuple(wanted), tuple(globs))


def _lesser_forms(wanted: tuple[Words, ...]) -> list[Words]:
    """Plain `pytest` breaks "use `uv run pytest -x`", and `npm` breaks "use pnpm"."""
    bare = tuple(takewhile(lambda word: not word.startswith("-"), wanted[-1]))
    if bare != wanted[0]:
        return [bare] if bare else []
    return [(rival,) for group in _PACKAGE_MANAGERS if len(bare) == 1 and bare[0] in group for rival in sorted(group)]


def _clauses(text: str) -> Iterator[list[str]]:
    text = re.sub(r"```.*?```", "\n", text.replace("\u2019", "'"), flags=re.DOTALL)
    text = re.sub(r"(?<![\w/*`])\*\*(?=[\w`])(.+?)(?<=[\w`.:])\*\*", r"\1", text)
    text = re.sub(r"(?i)\bforce (?=push)", "force-", text)
    text = re.sub(r"(?i)\binstead of\b", "not", text)
    text = re.sub(r"(?i)\b(?:don't|do not|never) (?:forget|skip|omit)\b", "always", text)
    # The items of a list go on from its lead-in, as do the lines of a wrapped sentence.
    text = re.sub(r"(?<=:)((?:\n+- [^\n]*)+)", lambda items: re.sub(r"\n+- ", " or ", items[1]), text)
    text = re.sub(r"(?<=[\w`])\n(?=[a-z`])", " ", text)
    clause: list[str] = []
    for token in _TOKEN.findall(_NEW_CLAUSE.sub("; ", text)):
        if token in _CLAUSE_ENDS:
            yield clause
            clause = []
        else:
            clause.append(token)
    yield clause


def _mentions(clause: list[str]) -> Iterator[_Mention]:
    lower = [token.lower() for token in clause]
    is_ban = any(_BAN.match(" ".join(lower[at : at + 3])) for at in range(len(lower)))
    stance: _Stance = "forbidden" if is_ban else "wanted"
    for at, (before, word, after) in enumerate(zip(["", *lower], lower, [*lower[1:], ""], strict=False)):
        is_quoted = word[0] in "`\"'"
        text = clause[at][1:-1].strip() if is_quoted else clause[at]
        if word in _REASONS:
            return
        if word in _STANCES:
            stance = _STANCES[word]
        elif word == "," and stance == "occasion":
            stance = "wanted"
        elif is_quoted:
            # In "`make deploy` needs approval" and "only run `make deploy` from main", nothing recommends it.
            is_subject = (not at and after not in ("", "is", "only")) or lower[at - 2 : at] == ["only", "run"]
            yield _Mention("subject" if is_subject and stance == "wanted" else stance, text, is_command=True)
        elif word in _GIT_VERBS and stance != "wanted" and before in (*_STANCES, "or", "you", "we", "ever"):
            yield _Mention(stance, _GIT_VERBS[word], is_command=True)
        elif before in _STANCES or before in _LEADING or (not at and is_ban):
            words = list(takewhile(_may_be_of_command, clause[at:]))
            if len(words) > 1 or (words and (word not in _VERBS or before in _RUNNING)):
                yield _Mention(stance, " ".join(words), is_command=True)
        is_path = _PATH.fullmatch(text) or (after in ("folder", "directory") and word not in _PLAIN)
        if is_path and before not in ("run", "running"):
            yield _Mention(stance, text, is_command=False)


def _may_be_of_command(token: str) -> bool:
    is_adverb = token.endswith("ly") and token != "apply" and not token.startswith("-")
    return token.lower() not in _PLAIN and not is_adverb and bool(re.fullmatch(r"[\w./@=+-]+", token))
