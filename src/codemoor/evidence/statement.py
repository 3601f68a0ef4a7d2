"""What a note's words say about code: the names and values that it states, and what it denies."""

import re
from functools import lru_cache
from typing import NamedTuple

from codemoor.retrieval.words import STOP_WORDS, identifiers, terms

_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_THOUSANDS = re.compile(r"(?<=\d)[,_](?=\d{3}(?!\d))")
_WORD = re.compile(r"\w+(?:-\w+)*")
_QUOTED = re.compile(r"`[^`\n]+`|\"[^\"\n]+\"|(?<!\w)'[^'\n]+'(?!\w)")
_CODE_SHAPE = re.compile(r"_|[a-z][A-Z]|[A-Z]{2}|[A-Za-z]\d")
# A word that is called, assigned, passed as a flag, or part of a dotted name or a path.
_USED_AS_CODE = re.compile(r"[\w-]+(?=[(=]|[./]\w)|(?:(?<=\w[./=])|(?<=--))[\w-]+")
_NUMBER_WORDS = {
    word: str(number)
    for number, spellings in enumerate("zero once two|twice three four five six seven eight nine ten".split())  # noqa: SIM905
    for word in spellings.split("|")
}
_CLAUSE_END = re.compile(
    r"[.;:!?](?:\s+|$)|\n|,? (?:so|because|which|though|while|but|even)\b|, (?:and\b|(?=never |not ))"
)
_DENIAL = re.compile(
    r"\b(?:no|not|never|only|always|nothing|none of|neither|nor|without|cannot|every|regardless|ignor\w+|\w+n't)\b",
    re.IGNORECASE,
)
_EXCLUSIVE = re.compile(r"\b(?:only|just|sole|exactly|no other|nothing else)\b", re.IGNORECASE)
_LISTED = re.compile(r"\b(?:the (?:only|sole)|no other)(?: [\w-]+){1,2}|\w+ are (?:only|just)\b", re.IGNORECASE)
_ORDER = re.compile(r"\b(?:before|after|first|last|then|order(?:ed)?|precede\w*|priority|wins)\b", re.IGNORECASE)
_ABOUT_CALLS = re.compile("call|invoke|use", re.IGNORECASE)
_LIMITS_CALLERS = (
    r"\bNAME\W+(?:\w+ ){0,3}(?:(?:only|never|not) (?:be |ever )?(?:called|invoked|used)|(?:called|invoked|used) only"
    r"|unused|no (?:other )?callers)\b"
    r"|\b(?:(?:only \S+|nothing|nobody)(?: \S+){0,3} (?:calls?|invokes|uses)|only callers? of) \W?(?:\w+\W{1,2})?NAME\b"
)
# These say how a claim is meant, and not what it is about.
_FILLER = STOP_WORDS | frozenset(
    "after all also always any because before both cannot each either else even every here instead just must neither "  # noqa: SIM905
    "never no nor not nothing one only other out over own rather same silently still therefore through unless until "
    "up use used uses using via whatever whenever while without".split()
)
_IN_ANY_CODE = "call default get make need new return run set value work"


class Statement(NamedTuple):
    words: frozenset[int]
    """The terms of all that it is about."""
    stated: frozenset[str]
    """The spellings of its numbers, and of what it quotes or writes like code."""
    denied: frozenset[int]
    """The terms of the clauses that say no, never, only or always."""
    tells_order: bool
    is_exclusive: bool
    """It says that a list has no other entries."""
    listed: frozenset[int]
    """The terms of what it lists in full, as in "the only dependency"."""

    @property
    def numbers(self) -> set[str]:
        return {spelling for spelling in self.stated if spelling[0].isdigit()}


@lru_cache(maxsize=256)
def statement_of(text: str) -> Statement:
    code = [*_QUOTED.findall(text), *_USED_AS_CODE.findall(text)]
    code += [word for word in _WORD.findall(text) if _CODE_SHAPE.search(word)]
    stated = {*spellings(" ".join(code)), *spellings(" ".join(numbers_in(text)))}
    denials = [clause for clause in _CLAUSE_END.split(text) if _DENIAL.search(clause)]
    denied = _telling_terms(" ".join(denials)) - terms_of(_IN_ANY_CODE)
    tells_order, is_exclusive = bool(_ORDER.search(text)), bool(_EXCLUSIVE.search(text))
    listed = _telling_terms(" ".join(_LISTED.findall(text)))
    return Statement(_telling_terms(text), frozenset(stated), denied, tells_order, is_exclusive, listed)


def numbers_in(text: str) -> list[str]:
    """In digits, be they written so or in words."""
    in_words = (_NUMBER_WORDS[word] for word in identifiers(text.lower()) if word in _NUMBER_WORDS)
    return [*_NUMBER.findall(_THOUSANDS.sub("", text)), *in_words]


def limits_callers(text: str, name: str) -> bool:
    """Whether the text says who alone calls that function, or that nobody does."""
    # Compiling a pattern for each name takes longer than all else that is done for a note on unchanged code.
    if not (_ABOUT_CALLS.search(text) and name.casefold() in text.casefold()):
        return False
    return bool(re.search(_LIMITS_CALLERS.replace("NAME", re.escape(name)), text, re.IGNORECASE))


@lru_cache(maxsize=1 << 14)
def spellings(token: str) -> frozenset[str]:
    """The names and numbers in a token, so that `max-age` meets `MAX_AGE`, and `22.11` meets `>=22.11.0`."""
    token = _THOUSANDS.sub("", token)
    found = {re.sub("[-_]", "", word).lower() for word in _WORD.findall(token) if not word[0].isdigit()}
    for number in re.findall(rf"(?<![A-Za-uw-z\d]){_NUMBER.pattern}", token):
        parts = number.split(".")
        found.update(".".join(parts[:length]) for length in range(1, len(parts) + 1))
        # Seconds are written as milliseconds.
        found.add(re.sub(r"(?<=\d)(?:000)+$", "", number))
    return frozenset(found - {""})


@lru_cache(maxsize=1 << 14)
def terms_of(token: str) -> frozenset[int]:
    return frozenset(terms(token))


def _telling_terms(text: str) -> frozenset[int]:
    return frozenset(terms(re.sub(r"(?<=\w)-(?=\w)", "_", text) + " " + text)) - terms_of(" ".join(_FILLER))
