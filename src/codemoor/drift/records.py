"""What a drift check finds."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Use:
    path: str
    line: int


@dataclass(frozen=True)
class Declaration:
    """Where the name should have been declared."""

    path: str
    line: int | None = None


@dataclass(frozen=True)
class DriftAlert:
    axis: str
    name: str
    """The column, variable or package."""
    used: Use
    """The first use."""
    declared: Declaration
    message: str
    other_uses: tuple[Use, ...] = ()
    """Those that the same declaration would settle."""


@dataclass(frozen=True)
class Drift:
    coverage: Literal["full", "partial", "none"]
    unchecked: list[str]
    """The files and axes that were left out, in words."""
    files_read: int
    alerts: list[DriftAlert]
    checked: dict[str, int]
    """For each axis that was asked for: the uses that were proved right or wrong."""
    skipped: dict[str, int]
    """Likewise, those that could not be."""
    skip_reasons: dict[str, dict[str, int]]
    silenced: int
    warnings: list[str]
    met_broken_file: bool = False
    """A program or a declaration that drift should read does not parse, or is too large."""
    unindexed: int = 0
    """How many files the answer had to go without, since they are not indexed yet."""

    @property
    def checked_nothing(self) -> bool:
        """No use was proved right or wrong."""
        return self.coverage == "none"

    @property
    def read_nothing(self) -> bool:
        """No selected file is in a language that the axes read."""
        return not self.files_read
