"""Python projects whose faults are marked in their own source."""

import re
from textwrap import dedent


def assert_marked(repo, project, files):
    """A line that ends in `# ! a b` must raise alerts for a and b, and no other line any."""
    marked = []
    for path, text in files.items():
        repo.write(path, dedent(text))
        for number, line in enumerate(text.split("\n"), 1):
            marked += [(path, number, name) for names in re.findall(r"# ! (.*)", line) for name in names.split()]
    result = project.drift("schema")
    found = [(use.path, use.line, alert.name) for alert in result.alerts for use in (alert.used, *alert.other_uses)]
    assert sorted(found) == sorted(marked)
    return result
