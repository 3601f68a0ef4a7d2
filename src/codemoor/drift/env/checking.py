"""Environment variables that the code reads and no example or schema lists."""

from codemoor.codemap.coverage import some_of
from codemoor.drift.env.baselines import Baselines, Placed
from codemoor.drift.env.go import go_facts
from codemoor.drift.env.go_tags import Structs
from codemoor.drift.env.launchers import Launchers
from codemoor.drift.env.platforms import is_set_by_platform
from codemoor.drift.env.python import python_facts
from codemoor.drift.env.records import Facts, Read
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
    structs = Structs(facts)
    uncovered = []
    for path in sorted(facts.keys() & survey.selected):
        if facts[path].computed_reads:
            report.skip("computed name", facts[path].computed_reads)
        reads = [*facts[path].reads, *structs.reads(path)]
        if not reads:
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
        for read in reads:
            name, line, names = read.name, read.line, (read.name, *read.alternatives)
            is_provided = any(
                one in written or is_set_by_platform(one, path) or launchers.provide(one, path) for one in names
            )
            if is_provided or any(placed.listing.lists(one) for placed in above for one in names):
                report.declared()
            elif doubt:
                report.skip(doubt)
            elif launchers.may_provide(name):
                report.skip("set in CI or a build")
            elif read.has_unknown_start and _may_be_listed(read, above):
                report.skip("name with an unknown prefix")
            else:
                hint = suggestion(name, (known for placed in serving for known in placed.listing.names))
                report.undeclared(name, Use(path, line), declaration, f"No env example or schema lists {name}.{hint}")
    if uncovered:
        report.warn(
            f"The env check did not run on {some_of(uncovered)}: there is {_NO_BASELINE} on the path."
            " List the variables in a .env.example in that folder or one above it, and see that git does not ignore it."
        )


def _may_be_listed(read: Read, above: list[Placed]) -> bool:
    ends = tuple(f"_{name}" for name in read.alternatives)
    return any(name.endswith(ends) for placed in above for name in placed.listing.names)


def _facts(survey: Survey) -> dict[str, Facts]:
    return {
        path: found
        for languages, read in _READERS.items()
        for path, found in survey.facts(read, survey.written_in(*languages)).items()
        if found
    }
