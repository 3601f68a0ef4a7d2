"""The whole graph of a small project, as a user of the library gets it."""

from support import symbols


def edges(project, *types):
    """Each edge of these types as `source -> target`, with a `?` after one that is only likely."""
    files = [file.path for file in project.signatures("**").files if not (file.problem or "").startswith("skipped")]
    found = set()
    for node in (*files, *symbols(project)):
        for edge in project.graph("get-relationships", node_id=node).edges:
            if edge.type in types:
                found.add(f"{edge.source} -> {edge.target}{'?' * (edge.confidence == 'likely')}")
    return found


def callees(project, node):
    result = project.graph("get-relationships", node_id=node)
    calls = [edge for edge in result.edges if edge.type == "calls" and edge.source == result.subjects[0]]
    return {edge.target + "?" * (edge.confidence == "likely") for edge in calls}


def write_all(repo, files):
    for path, text in files.items():
        repo.write(path, text)
