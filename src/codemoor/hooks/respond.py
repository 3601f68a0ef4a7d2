"""Takes each event to the hook that answers it. A hook is imported only when its event comes."""

import json
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from codemoor.core.config import load_config
from codemoor.core.errors import CodemoorError, Notices
from codemoor.hooks.clients import HookEvent, actions_of, read_event
from codemoor.hooks.edits import Action, Answer, Edit
from codemoor.hooks.engine import Engine
from codemoor.hooks.rules import stop_reason
from codemoor.hooks.session import Session

if TYPE_CHECKING:
    from codemoor.api.project import Project


def answer_event(request: dict[str, Any], served: "Mapping[Path, Project]") -> dict[str, Any]:
    """What the hook is to print, and the changes that this makes to its session. `served` is as for `Engine`."""
    try:
        event = read_event(request["client"], request["event"])
    except (LookupError, TypeError, AttributeError, NotADirectoryError):
        return {"output": ""}  # No hook of ours is for such an event.
    config = load_config(Notices())
    session = Session(config, event.conversation, event.text("agent_id"))
    with closing(Engine(event.folder, config, request["project_folder"], served)) as engine:
        text, stops_call = respond(event, request["id"], engine, session)
    output = f"{json.dumps(event.client.reply(event.name, text, stops_call))}\n" if text else ""
    return {"output": output, "changes": session.changes}


def respond(event: HookEvent, event_id: str, engine: Engine, session: Session) -> Answer:
    """Capture comes first: a note can be shown later, but a message comes only once."""
    config = engine.config
    with suppress(CodemoorError):
        if config.capture and event.moment == "prompt":
            _capture(event, event_id, "user", event.text("prompt"), session)
        elif config.capture and event.moment in ("reply", "stop"):
            _capture(event, event_id, "agent", event.text(event.client.reply_field), session)
    actions = []
    if event.moment in ("before_tool", "after_tool"):
        actions = actions_of(event.text("tool_name"), event.fields["tool_input"], event.folder)
    may_stop = event.moment == "before_tool" and "edit" not in config.hooks_off
    if may_stop and (reason := stop_reason(actions, engine, session)):
        return Answer(reason, stops_call=True)
    return Answer("\n\n".join(filter(None, _texts(event, actions, engine, session))))


def _texts(event: HookEvent, actions: list[Action], engine: Engine, session: Session) -> Iterator[str]:
    config = engine.config
    if event.moment in ("start", "stop"):
        engine.follow_code()
    unannounced = event.last_compaction()
    if event.moment == "compaction" or (unannounced and session.claim(unannounced)):
        session.forget_shown()
        session.owe_opening()
    elif event.moment == "start" and event.text("source") in ("compact", "clear"):
        session.forget_shown()
    if "start" not in config.hooks_off and _opens(event, session):
        from codemoor.hooks.opening import opening

        yield opening(engine, session)
    if event.moment == "prompt" and "prompt" not in config.hooks_off:
        from codemoor.hooks.prompt import on_prompt

        yield on_prompt(event.text("prompt"), engine, session)
    elif actions:
        from codemoor.hooks.tools import before_unheard_tool, on_tool

        if event.takes_context:
            yield on_tool(actions, event.moment == "after_tool", engine, session)
        else:
            before_unheard_tool(actions, engine, session)
    is_due = event.moment == "stop" or any(isinstance(action, Edit) for action in actions)
    if is_due and event.takes_reminder and "stop" not in config.hooks_off:
        from codemoor.hooks.reminder import reminder

        yield reminder(engine, session, is_at_stop=event.moment == "stop")


def _opens(event: HookEvent, session: Session) -> bool:
    """A client that takes no context at compaction gets the opening with the next event that does."""
    if event.moment == "start":
        session.take_owed_opening()
        return not event.may_come_twice or session.claim("opening")
    return event.moment in ("prompt", "after_tool") and session.take_owed_opening()


def _capture(event: HookEvent, event_id: str, role: Literal["user", "agent"], text: str, session: Session) -> None:
    """Both a late server and the hook's own process may come here for one event."""
    mark = json.dumps([role, event.text("generation_id"), text]) if event.may_come_twice else event_id
    if text and session.claim_at_once(mark):
        from codemoor.hooks.capture import capture_message

        capture_message(Path(event.folder), role, text, event.conversation)
