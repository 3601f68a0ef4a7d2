"""Environment variables that the code reads and no example or schema lists."""

from codemoor.codemap.coverage import some_of
from codemoor.drift.env.baselines import Baselines
from codemoor.drift.env.go import go_facts
from codemoor.drift.env.launchers import Launchers
from codemoor.drift.env.platforms import is_set_by_platform
from codemoor.drift.env.python import python_facts
from codemoor.drift.env.records import Facts
from codemoor.drift.env.rust import rust_facts
from codemoor.drift.env.scripts import script_facts
from codemoor.drift.records import Declaration, Use
from codemoor.drift.survey import SCRIPTS, Report, Survey
from codemoor.drift.wording import suggestion

_READERS = {SCRIPTS: script_facts, ("python",): python_facts, ("go",): go_facts, ("rust",): rust_facts}
_NO_BASELINE = "no example or schema file"


def check(survey: Survey, report: Report) -> None:
    facts = _facts(survey)
    baselines, launchers = Baselines(survey, report, facts), Launchers(survey)
    written = {name for found in facts.values() for name in found.writes}
    uncovered = []
    for path in sorted(facts.keys() & survey.selected):
        if facts[path].computed_reads:
            report.skip("computed name", facts[path].computed_reads)
        if not (reads := facts[path].reads):
            continue
        above = baselines.above(path)
        meant = [placed for placed in above if placed.is_meant_for(path)]
        serving = [placed for placed in meant if placed.listing.is_baseline]
        if not serving:
            uncovered.append(path)
            report.skip(_NO_BASELINE, len(reads))
            continue
        doubt = next((placed.listing.doubt for placed in meant if placed.listing.doubt), None)
        declaration = Declaration(serving[0].path, serving[0].listing.line)
        for name, line in reads:
            is_provided = name in written or is_set_by_platform(name, path) or launchers.provide(name, path)
            if is_provided or any(placed.listing.lists(name) for placed in above):
                report.declared()
            elif doubt:
                report.skip(doubt)
            else:
                hint = suggestion(name, (known for placed in serving for known in placed.listing.names))
                report.undeclared(name, Use(path, line), declaration, f"No env example or schema lists {name}.{hint}")
    if uncovered:
        report.warn(
            f"The env check did not run on {some_of(uncovered)}: there is {_NO_BASELINE} on the path."
            " List the variables in a .env.example in that folder or one above it, and see that git does not ignore it."
        )


def _facts(survey: Survey) -> dict[str, Facts]:
    return {
        path: found
        for languages, read in _READERS.items()
        for path, found in survey.facts(read, survey.written_in(*languages)).items()
        if found
    }
