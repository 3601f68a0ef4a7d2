"""Replies about proposals, and about the sentences of their sources that are false."""

from __future__ import annotations

from typing import TYPE_CHECKING

from codemoor.api.render.notes import DATA, SHOWN_ALONE, SHOWN_AMONG_OTHERS, memory_text
from codemoor.api.render.places import change_lines
from codemoor.api.render.reply import Reply, origin_text
from codemoor.core.text import counted, shorten

if TYPE_CHECKING:
    from codemoor.ingest.records import Ingested, LeftOut, OutdatedSentence, Proposals
    from codemoor.notes.status import Memory

_HOW_TO_ACCEPT = "Nothing is recalled until you run `codemoor proposals accept ID...`, or `accept --all`."
_SHOWN_SENTENCES, _SHOWN_CHANGES, _SHOWN_PLACES = 40, 3, 5


def ingested_reply(result: Ingested) -> Reply:
    known = f"; {result.known:,} known already" if result.known else ""
    head = f"{counted(len(result.proposals), 'new proposal')}{known}."
    if result.proposals:
        head += f" `codemoor proposals` shows them in full. {_HOW_TO_ACCEPT}"
    items = [*_outdated_items(result.outdated), *map(_proposal_line, result.proposals)]
    return Reply("\n".join((head, *_left_out_lines(result.left_out))), items)


def _outdated_items(outdated: list[OutdatedSentence]) -> list[str]:
    if not outdated:
        return []
    more = "; --json lists them all" if len(outdated) > _SHOWN_SENTENCES else ""
    items = [f"\nThe code contradicts {counted(len(outdated), 'sentence')}{more}:\n"]
    for sentence in outdated[:_SHOWN_SENTENCES]:
        changes = "".join(f"  {line}\n" for one in sentence.changes[:_SHOWN_CHANGES] for line in change_lines(one))
        items.append(f"{sentence.path}:{sentence.line} > {shorten(sentence.text, 200)}\n{changes}")
    return items


def _left_out_lines(left_out: list[LeftOut]) -> list[str]:
    places: dict[str, list[str]] = {}
    for one in left_out:
        places.setdefault(one.reason, []).append(f"{one.path}:{one.line}" if one.line else one.path)
    lines = []
    for reason, found in places.items():
        more = f" and {len(found) - _SHOWN_PLACES:,} more" if len(found) > _SHOWN_PLACES else ""
        lines.append(f"Left out as {reason}: {', '.join(found[:_SHOWN_PLACES])}{more}")
    return lines


def waiting_reply(result: Proposals) -> Reply:
    if not result.proposals:
        return Reply("No proposal is waiting. `codemoor ingest` makes them from notes and GitHub threads.")
    length = SHOWN_ALONE if len(result.proposals) == 1 else SHOWN_AMONG_OTHERS
    return Reply(
        f"{counted(len(result.proposals), 'proposal')}. {_HOW_TO_ACCEPT} {DATA}",
        [f"\n{_in_full(one, length, result)}" for one in result.proposals],
    )


def edited_proposal_reply(result: Proposals) -> Reply:
    return Reply(f"Edited the proposal {_in_full(result.proposals[0], SHOWN_ALONE, result)}")


def decided_reply(result: Proposals, action: str) -> Reply:
    done = f"Accepted {len(result.accepted):,}" if action == "accept" else f"Rejected {len(result.rejected):,}"
    return Reply(
        f"{done}; {counted(len(result.proposals), 'proposal')} left.", list(map(_proposal_line, result.accepted))
    )


def _in_full(proposal: Memory, length: int, result: Proposals) -> str:
    text = memory_text(proposal, length, rest=f": `codemoor proposals list {proposal.id} --json` has all of it")
    if missing := result.missing_code.get(proposal.id):
        text += f"\n  names code that no longer exists: {shorten(', '.join(missing), 400)}"
    return text


def _proposal_line(memory: Memory) -> str:
    place = origin_text(memory.origin)
    status = f" [{memory.status}]" if memory.status != "active" else ""
    return f"{memory.id}{status} {memory.memory_type}{place and f' from {place}'} > {shorten(memory.title, 120)}"
