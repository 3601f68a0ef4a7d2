"""What a client is told while a long call runs."""

from typing import Any

INTERVAL_SECONDS = 1.0


class CallProgress:
    """The work reports its stage here, and the transport sends a `tick` at each interval.

    A call has several stages and waits, of lengths that are not known beforehand. So the ticks are what is counted,
    since the protocol wants a number that only rises, and the stage goes in the message.
    """

    def __init__(self) -> None:
        self._ticks = 0
        self._message = "Working"

    def __call__(self, stage: str, done: int, total: int) -> None:
        self._message = f"{stage}: {done:,} of {total:,}" if done < total else "Working"

    def tick(self) -> dict[str, Any]:
        self._ticks += 1
        return {"progress": self._ticks, "message": self._message}
