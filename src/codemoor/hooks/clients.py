"""What each client calls its events, how it writes a path, and how it takes an answer."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Moment = Literal["start", "prompt", "before_tool", "after_tool", "compaction", "reply", "stop"]


class Client(NamedTuple):
    moments: Mapping[str, Moment]
    """By the event's name in lower case."""
    reply_field: str
    """Holds the agent's last reply."""
    stop_decision: str = ""
    """The word that makes the agent go on. Without one, the client takes a follow-up message and flat replies."""

    def reply(self, event_name: str, moment: Moment, text: str) -> dict[str, object]:
        if not self.stop_decision:
            return {"followup_message" if moment == "stop" else "additional_context": text}
        if moment == "stop":
            return {"decision": self.stop_decision, "reason": text}
        return {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}}


_CLAUDE = Client(
    {
        "sessionstart": "start",
        "userpromptsubmit": "prompt",
        "pretooluse": "before_tool",
        "posttooluse": "after_tool",
        "stop": "stop",
    },
    "last_assistant_message",
    "block",
)
_GEMINI = Client(
    {
        "sessionstart": "start",
        "beforeagent": "prompt",
        "aftertool": "after_tool",
        "precompress": "compaction",
        "afteragent": "stop",
    },
    "prompt_response",
    "deny",
)
CURSOR = Client(
    {
        "sessionstart": "start",
        "beforesubmitprompt": "prompt",
        "userpromptsubmit": "prompt",
        "posttooluse": "after_tool",
        "precompact": "compaction",
        "afteragentresponse": "reply",
        "stop": "stop",
    },
    "text",
)
CLIENTS = {"claude": _CLAUDE, "codex": _CLAUDE, "gemini": _GEMINI, "cursor": CURSOR}


def native_path(path: str) -> str:
    """On Windows, Cursor writes a drive as a URI does: `/c:/work`."""
    return path[1:] if path[:1] == "/" and path[1:2].isalpha() and path[2:4] == ":/" else path
