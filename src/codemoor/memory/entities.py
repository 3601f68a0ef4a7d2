"""The graph of the entities that notes name, and of how the notes say they relate."""

from codemoor.memory.records import Note
from codemoor.retrieval.words import word_terms

_Entity = frozenset[int]
_NAMED, _ONE_STEP_AWAY = 1.0, 0.6


class EntityGraph:
    def __init__(self) -> None:
        self._notes: dict[_Entity, set[int]] = {}
        self._related: dict[_Entity, set[_Entity]] = {}

    def add(self, position: int, note: Note) -> None:
        for name in note.entities:
            self._notes.setdefault(_entity(name), set()).add(position)
        for relation in note.relations:
            ends = _entity(relation.from_entity), _entity(relation.to_entity)
            for start, end in (ends, ends[::-1]):
                self._notes.setdefault(start, set()).add(position)
                self._related.setdefault(start, set()).add(end)

    def scores(self, query: str) -> dict[int, float]:
        """By position: the notes about an entity that the query names, or about one that is related to it."""
        asked = _entity(query)
        named = [entity for entity in self._notes if entity and entity <= asked]
        near = {
            position: _ONE_STEP_AWAY
            for entity in named
            for other in self._related.get(entity, ())
            for position in self._notes[other]
        }
        return near | {position: _NAMED for entity in named for position in self._notes[entity]}


def _entity(name: str) -> _Entity:
    """`PaymentService` and `payment services` are one."""
    return frozenset(word_terms(name))
