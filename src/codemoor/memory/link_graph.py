"""The links between notes, followed backwards. A link from the repository has no effect on a private note."""

from collections.abc import Callable, Iterable

from codemoor.memory.records import Link


class LinkGraph:
    def __init__(self, is_shared: Callable[[str], bool]) -> None:
        self._is_shared = is_shared
        self._held: dict[str, dict[Link, bool]] = {}
        self._incoming: dict[str, dict[Link, bool]] = {}
        """In both, each link has whether it comes from a private file."""

    def put(self, note_id: str, private: Iterable[Link], shared: Iterable[Link]) -> None:
        for link in self._held.pop(note_id, ()):
            del self._incoming[link.target_id][Link(note_id, link.relationship_type)]
        if held := dict.fromkeys(shared, False) | dict.fromkeys(private, True):
            self._held[note_id] = held
        for link, is_private in held.items():
            self._incoming.setdefault(link.target_id, {})[Link(note_id, link.relationship_type)] = is_private

    def outgoing(self, note_id: str) -> list[Link]:
        held = self._held.get(note_id, {})
        return [link for link, is_private in held.items() if is_private or self._is_shared(link.target_id)]

    def incoming(self, note_id: str) -> list[Link]:
        """Each has the id of the note that holds it."""
        if not (links := self._incoming.get(note_id)):
            return []
        return sorted(link for link, is_private in links.items() if is_private or self._is_shared(note_id))

    def holders(self, note_id: str, relationship: str) -> list[str]:
        return [link.target_id for link in self.incoming(note_id) if link.relationship_type == relationship]

    def successors(self, note_id: str) -> list[str]:
        """A cycle, which only a hand edit can make, supersedes nothing."""
        return [one for one in self.holders(note_id, "supersedes") if note_id not in self._all_superseding(one)]

    def _all_superseding(self, note_id: str) -> set[str]:
        found, waiting = {note_id}, [note_id]
        while waiting:
            newer = set(self.holders(waiting.pop(), "supersedes")) - found
            found |= newer
            waiting += newer
        return found
