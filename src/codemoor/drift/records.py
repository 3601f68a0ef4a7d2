"""What a drift check finds."""

from dataclasses import dataclass

AXES = ("schema", "env", "dependencies")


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
    declared: Declaration
    message: str


@dataclass(frozen=True)
class Drift:
    alerts: list[DriftAlert]
    checked: dict[str, int]
    """For each axis that was asked for: the uses that were proved right or wrong."""
    skipped: dict[str, int]
    """Likewise, those that could not be."""
    skip_reasons: dict[str, dict[str, int]]
    silenced: int
    warnings: list[str]


def by_finding(alerts: list[DriftAlert]) -> list[list[DriftAlert]]:
    """The uses that one declaration would settle go together."""
    findings: dict[tuple[object, ...], list[DriftAlert]] = {}
    for alert in alerts:
        findings.setdefault((alert.axis, alert.name, alert.declared, alert.message), []).append(alert)
    return list(findings.values())
