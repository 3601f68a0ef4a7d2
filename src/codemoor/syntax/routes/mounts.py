"""Which router is mounted on which, within one file."""

from collections.abc import Iterator

from tree_sitter import Node

from codemoor.syntax.routes.code import Call, Code


class Mounts:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._calls: dict[Node | str, Call] = {}

    def add(self, router: Node, call: Call) -> None:
        """A router that is mounted twice keeps its first place."""
        self._calls.setdefault(self._identity(router), call)

    def upwards(self, router: Node) -> Iterator[tuple[Node, Call | None]]:
        """A router and those above it, each with the call that mounts it."""
        seen = set()
        while (identity := self._identity(router)) not in seen:
            seen.add(identity)
            call = self._calls.get(identity)
            yield router, call
            if call is None or call.receiver is None:
                return
            router = call.receiver

    def _identity(self, router: Node) -> Node | str:
        binding = self._code.binding(router)
        return binding.name if binding else self._code.text(router)
