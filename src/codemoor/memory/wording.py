"""Tells a repeat from a correction by the words alone: to a model, "safe" and "not safe" are all but the same."""

import re
from collections.abc import Iterable

from codemoor.retrieval.words import STOP_WORDS

# Signs such as `<`, `!=` and a minus carry meaning; the punctuation of a sentence does not.
_WORD = re.compile(r"(?<![\w.])-?\.?\d+(?:[.,:]\d+)*|\w+(?:'t\b)?|!(?=[\w=(])|[^\w\s.,;:!?'\"`()\[\]“”‘’…—–-]")  # noqa: RUF001
_FILLERS = frozenset({"a", "an", "the"})
_NEGATIONS = frozenset({"not", "no", "never", "none", "nothing", "without", "cannot"})
_SAME_CLAIM = 0.6


def content_words(text: str) -> list[str]:
    text = text.replace("\u2019", "'")
    words: list[str] = []
    for match in _WORD.finditer(text):
        # Case tells `-v` from `-V`, and a capital A inside a sentence is a name: "plan A".
        word = (
            match[0]
            if text[match.start() - 1 : match.start()] in ("-", "`") and match[0].isalpha()
            else match[0].casefold()
        )
        if word not in _FILLERS or (match[0] == "A" and words):
            words.append(word)
    return words


def overlap(first: Iterable[str], second: Iterable[str]) -> float:
    one, other = set(first) - STOP_WORDS, set(second) - STOP_WORDS
    return len(one & other) / (len(one | other) or 1)


def may_conflict(first: list[str], second: list[str]) -> bool:
    """True for nearly the same words with a negation, another number, or the roles swapped."""
    negations = [[word for word in words if word in _NEGATIONS or word.endswith("n't")] for words in (first, second)]
    numbers = [{word for word in words if word.lstrip("-.")[:1].isdigit()} for words in (first, second)]
    claims = [set(words).difference(*negations, *numbers) for words in (first, second)]
    if first == second or overlap(*claims) < _SAME_CLAIM:
        return False
    other_numbers = bool(numbers[0] - numbers[1] and numbers[1] - numbers[0])
    return len(negations[0]) % 2 != len(negations[1]) % 2 or other_numbers or _swaps_two(first, second)


def _swaps_two(first: list[str], second: list[str]) -> bool:
    differing = [pair for pair in zip(first, second, strict=False) if pair[0] != pair[1]]
    return len(first) == len(second) and len(differing) == 2 and differing[0] == differing[1][::-1]
