"""Masks secrets in text that is about to be stored.

A mask destroys part of a note, so each rule asks for a shape that prose and code do not have by accident.
"""

import re

MASK = "[secret]"

_TOKEN_SHAPES = (
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",  # AWS
    r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}",
    r"gl(?:pat|ptt|dt|rt)-[\w.-]{19,}\w",  # GitLab
    r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}",  # Slack
    r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{10,}",  # Stripe
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,}|sk-[A-Za-z0-9]{20,}",  # model providers
    r"(?:pa|al)-(?=[\w-]{0,60}\d)(?=[\w-]{0,60}[A-Z])[\w-]{40,}",  # Voyage
    r"AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}",  # Google
    r"(?:npm|hf|gsk|dop_v1|shpat|lin_api)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",  # SendGrid
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",  # JSON web tokens
)
_SECRET_NAME = r"(?i:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private|signing|account)[_-]?key)"
_ASSIGNED = r"""["']?(?:\s?:\s?&?\w{1,20}(?=\s?=))?[ \t]{0,8}(?::=|=>|[:=])[ \t]{0,8}"""
_MIXED = r"(?=[^\s\"']{0,100}\d)(?=[^\s\"']{0,100}[A-Za-z])"
_KEY_START, _KEY_END = "-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----", "-----END [A-Z ]{1,40}-----"

# In each pattern the group `secret` is what goes.
_RULES = (
    # A whole key, however its lines are quoted or joined; then one that is short or cut off.
    rf"(?P<secret>{_KEY_START}(?=(?s:.{{0,200}}?)[A-Za-z0-9+/]{{40}})(?:(?!-----)(?s:.))*+{_KEY_END})",
    rf"(?P<secret>{_KEY_START}(?:\s|\\n)+(?:(?:[\w-]+: .*\n)+\n)?"
    rf"[A-Za-z0-9+/=\s:,\\-]{{16,}}?(?:{_KEY_END}|(?=\n\n|\Z)))",
    rf"(?<![A-Za-z0-9_-])(?P<secret>{'|'.join(_TOKEN_SHAPES)})",
    r"://[^\s/:@]{0,100}:(?![$<{%*\[])(?P<secret>[^\s/]{1,200})@(?=[\w\[])",
    r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})",
    rf"\b(?:Bearer|Basic) {_MIXED}(?P<secret>[\w.~+/-]{{20,}}=*)",
    rf"""{_SECRET_NAME}{_ASSIGNED}(["'])(?![$<{{%*\[])(?![A-Z_]+\1)(?P<secret>[^\s"']{{6,200}})\1""",
    rf"{_SECRET_NAME}{_ASSIGNED}(?![$<{{%*\[]){_MIXED}(?!\d+[a-z]{{1,7}}\b)"
    r"(?P<secret>[\w+/=!@#%^*~-]{7,200})(?![\w(\[]|\.\w)",
)


def mask(text: str) -> str:
    for rule in _RULES:
        text = re.sub(rule, _masked, text)
    return text


def _masked(match: re.Match[str]) -> str:
    start, end = match.span("secret")
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]
