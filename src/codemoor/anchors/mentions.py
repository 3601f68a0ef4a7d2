"""Picks the names of code out of prose. An ordinary word is never one, even when a function has that name."""

import re

_FENCED = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)", re.DOTALL | re.MULTILINE)
_ADDRESS = re.compile(r"\b[a-z]{2,10}://\S+")
_MENTION = re.compile(
    r"`(?P<quoted>[^`\n]{1,300})`"
    r"|\b(?P<route>(?:GET|POST|PUT|PATCH|DELETE) /(?:[\w/{}<>:\[\]*.-]{0,300}[\w/}>\]*])?)"
    r"|(?<![\w./\\@$-])(?P<name>[^\W\d]\w*+(?:(?:\.|::|#)[^\W\d]\w*+)*+)(?P<call>\((?!e?s\)))?(?![/\\@]|-\w)"
)
_CODE_SHAPE = re.compile(r"[^\W_]_|_[^\W_]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|\.|::|#")
_QUOTED_NAME = re.compile(r"(?:(?:await|new|def|fn|func|function|class) )?[@&]?(?P<name>[\w$.:#>-]+)[!?]?(?:\(.*\))?;?")
_FILE_NAME = re.compile(r"[a-z][\w-]*\.(?:cfg|conf|css|csv|env|html|ini|json|lock|md|sql|toml|txt|xml|ya?ml)")
_BRANCHES = ("main", "master", "develop", "release", "staging")
_ABOUT_GIT = re.compile(r"\b(?:push|merge|rebase|branch|pull request|PR)(?:e?[sd])?\b", re.IGNORECASE)
_RECEIVER = re.compile(r"^(?:self|this|cls|Self|crate)(?:\.|::)")


def mentioned_names(text: str) -> list[str]:
    """Whatever is in backticks, and what is written like code: `a_b`, `aB`, `Owner.name`, `call()`, `GET /path`."""
    names = []
    for match in _MENTION.finditer(_ADDRESS.sub(" ", _FENCED.sub(" ", text))):
        if quoted := match["quoted"]:
            simple = _QUOTED_NAME.fullmatch(quoted.strip())
            names.append(simple["name"] if simple else quoted.strip())
        elif match["route"]:
            names.append(match["route"])
        elif match["call"] or _CODE_SHAPE.search(match["name"]):
            names.append(match["name"])
    branches = _BRANCHES if _ABOUT_GIT.search(text) else ()
    names = [name for name in names if name and name not in branches and not _FILE_NAME.fullmatch(name)]
    return list(dict.fromkeys(_RECEIVER.sub("", name) for name in names))
