"""The project, its notes, and the 40 calls of the session, with what each must bring to the model."""

from typing import NamedTuple

FILES = {
    "billing.py": "RATE = 3\n\n\ndef charge(amount):\n    total = amount * RATE\n    return total\n",
    "shipping.py": "def ship(parcel):\n    return min(parcel.weight, 30)\n",
    "exports.py": "def export_ledger(rows):\n    return ';'.join(rows)\n",
    "sessions.py": "def expire(session):\n    return session.age > 900\n",
    "deploy.sh": "echo deployed >> deploy.log\necho Release went out\n",
    ".gitignore": "deploy.log\n",
    **{f"step_{number}.py": f"def step_{number}():\n    return {number}\n" for number in range(29)},
}
RULE = "Never use npm in this repository; use pnpm"
TRIGGERED = "Ask the release manager before a deployment"
ON_PROMPT = "spreadsheets in Germany take a comma for a decimal point"
ON_READ = "the carrier refuses anything heavier"
ON_EDIT = "the bank rounds down whatever is no whole cent"
SAVED = "the auditors asked for a quarter of an hour"
NOTES = [
    {"content": f"{RULE}.", "source": "user_confirmed"},
    {"content": f"{TRIGGERED}.", "source": "user_confirmed", "triggers": [{"command": "sh deploy.sh"}]},
    {
        "title": "The ledger export uses semicolons",
        "content": f"`export_ledger` separates by semicolons, since {ON_PROMPT}.",
        "anchors": ["export_ledger"],
    },
    {
        "title": "The limit on parcels",
        "content": f"`ship` keeps a parcel's weight <= 30, since {ON_READ}.",
        "anchors": ["ship"],
    },
    {
        "title": "Charges are in cents",
        "content": f"`charge` multiplies by `RATE`, since {ON_EDIT}.",
        "evidence": [{"path": "billing.py", "lines": "5"}],
    },
]
PROMPT = "Why does export_ledger use semicolons in the ledger export? Then tidy up."
SECOND_PROMPT = "Go on."
ANSWER = "The work is done, and this is the final answer."
BANNER = "Codemoor: shop"
LAST_BEFORE_COMPACTION = "return 26"
REMINDER = "`verify` call"


class Step(NamedTuple):
    kind: str
    """`read`, `edit`, `shell`, `answer`, or the name of one of Codemoor's tools."""
    arguments: dict[str, object]
    check: str = ""
    shows: tuple[str, ...] = ()
    hides: tuple[str, ...] = ()
    fills_context: bool = False
    """The model reports so many tokens that the client compacts the conversation."""


def _read(path: str, check: str = "", *shows: str) -> Step:
    return Step("read", {"path": path}, check, shows)


def _shell(command: str, check: str, shows: tuple[str, ...], hides: tuple[str, ...] = ()) -> Step:
    return Step("shell", {"command": command}, check, shows, hides)


_NOTE = {"title": "Idle sessions", "content": f"`expire` allows 900 seconds, since {SAVED}.", "anchors": ["expire"]}
_EDIT = {"path": "billing.py", "old": "    total = amount * RATE", "new": "    total = amount / 7"}
# The notes come late, so that whatever wastes the session's budget has done so by then.
STEPS = [
    Step("remember", {"query": ["limit on parcels"]}, "The server finds a note of the command line", (ON_READ,)),
    *(_read(f"step_{number}.py") for number in range(26)),
    _read("shipping.py", "A read shows its note", ON_READ),
    Step("edit", _EDIT, "An edit shows its note", (ON_EDIT,)),
    _shell("echo 'we never npm install'", "A mention of a command shows no rule", (), (RULE,)),
    _shell("git status --short && npm install", "A command shows the rule that names it", (RULE, "added 0 packages")),
    _shell("sh deploy.sh", "A trigger stops the first call", (TRIGGERED,), ("Release went out",)),
    _shell("sh deploy.sh", "The repeat goes through", ("Release went out",)),
    Step("memorize", _NOTE, "A save needs no approval", ("Saved",)),
    _read("sessions.py", "Hooks find the note that the server saved", SAVED),
    # Gemini CLI compacts only what came before a prompt, so the session is resumed with a second one.
    Step("answer", {}),
    Step("read", {"path": "step_26.py"}, fills_context=True),
    _read("step_27.py"),
    _read("shipping.py", "After compaction, a read shows its note again", ON_READ),
    _read("step_28.py"),
    _shell("git diff --stat", "The edit was made", ("billing.py",)),
    Step("answer", {}),
]
