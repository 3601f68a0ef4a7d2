"""Runs a target on seeded inputs, each under a time limit. Needs POSIX timers."""

import signal
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from random import Random
from typing import NamedTuple

from fuzzing.scene import BYSTANDER, Scene
from fuzzing.targets import Target

_CPU_SECONDS = 5
_CLOCK_SECONDS = 60


class Failure(NamedTuple):
    seed: int
    problem: str
    place: str


class Hang(BaseException):
    """No handler of ordinary errors can swallow it."""


def fuzz(target: Target, scene: Scene, seeds: Iterable[int]) -> Iterator[Failure]:
    for seed in seeds:
        try:
            with _time_limit():
                target(scene, Random(seed))
            assert BYSTANDER.encode() in (scene.workspace / "bystander.md").read_bytes(), "another note was harmed"
        except (Exception, Hang) as error:
            frames = [one for one in traceback.extract_tb(error.__traceback__) if "codemoor" in one.filename]
            place = " < ".join(f"{one.filename.rpartition('codemoor')[2]}:{one.lineno}" for one in frames[:-4:-1])
            yield Failure(seed, ascii(f"{type(error).__name__}: {error}")[:200], place)
        scene.reset()


@contextmanager
def _time_limit() -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise Hang

    handlers = {number: signal.signal(number, interrupt) for number in (signal.SIGPROF, signal.SIGALRM)}
    signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
    signal.setitimer(signal.ITIMER_REAL, _CLOCK_SECONDS)
    try:
        yield
    finally:
        for timer in (signal.ITIMER_PROF, signal.ITIMER_REAL):
            signal.setitimer(timer, 0)
        for number, handler in handlers.items():
            signal.signal(number, handler)
