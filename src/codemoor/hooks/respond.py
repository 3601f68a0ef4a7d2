"""Takes each event to the hook that answers it. A hook is imported only when its event comes."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from codemoor.core.config import load_config
from codemoor.core.errors import CodemoorError, Notices
from codemoor.hooks.clients import HookEvent, actions_of
from codemoor.hooks.engine import Engine
from codemoor.hooks.session import Session


def respond(event: HookEvent) -> str:
    """Capture comes first: a note can be shown later, but a message comes only once."""
    config = load_config(Notices())
    engine = Engine(event.folder, config, os.environ.get("CLAUDE_PROJECT_DIR", ""))
    session = Session(config, event.conversation, event.text("agent_id"))
    with suppress(CodemoorError):
        if config.capture and event.moment == "prompt":
            _capture(event, "user", event.text("prompt"), session)
        elif config.capture and event.moment in ("reply", "stop"):
            _capture(event, "agent", event.text(event.client.reply_field), session)
    return "\n\n".join(filter(None, _texts(event, engine, session)))


def _texts(event: HookEvent, engine: Engine, session: Session) -> Iterator[str]:
    config = engine.config
    if event.moment == "compaction" or (event.moment == "start" and event.text("source") in ("compact", "clear")):
        session.forget_shown()
    if event.moment == "compaction":
        session.owe_opening()
    elif "start" not in config.hooks_off and _opens(event, session):
        from codemoor.hooks.opening import opening

        yield opening(engine, session)
    if event.moment == "prompt" and "prompt" not in config.hooks_off:
        from codemoor.hooks.prompt import on_prompt

        yield on_prompt(event.text("prompt"), engine, session)
    elif event.moment in ("before_tool", "after_tool"):
        from codemoor.hooks.tools import on_tool

        actions = actions_of(event.text("tool_name"), event.fields["tool_input"], event.folder)
        yield on_tool(actions, event.moment == "after_tool", engine, session)
    elif event.moment == "stop" and event.may_continue and "stop" not in config.hooks_off:
        from codemoor.hooks.opening import reminder

        yield reminder(engine, session)


def _opens(event: HookEvent, session: Session) -> bool:
    """A client that takes no context at compaction gets the opening with the next event that does."""
    if event.moment == "start":
        session.take_owed_opening()
        return not event.may_come_twice or session.claim("opening")
    return event.moment in ("prompt", "after_tool") and session.take_owed_opening()


def _capture(event: HookEvent, role: Literal["user", "agent"], text: str, session: Session) -> None:
    if text and (not event.may_come_twice or session.claim(json.dumps([role, event.text("generation_id"), text]))):
        from codemoor.hooks.capture import capture_message

        capture_message(Path(event.folder), role, text, event.conversation)
