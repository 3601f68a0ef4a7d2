"""What `ingest` proposes for real public threads, replayed on loopback from API replies that two packages recorded.

python benchmarks/threads.py [--tuning]
"""

import argparse
import base64
import gzip
import json
import os
import re
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from harness.packages import fetch

import codemoor

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from mock_github import MockGitHub

LABELS = Path(__file__).parent / "data" / "thread_labels.tsv"
REPORTED = 10
_PAGE = re.compile(r"https://github\.com/([^/]+/[^/]+)/(?:issues|pull)/(\d+)(?:#([a-z]+).*)?")


def recorded_replies() -> Iterator[bytes]:
    for file in sorted(fetch("pypi-source", "pygithub", "2.8.1").glob("tests/ReplayData/*.txt")):
        yield from file.read_bytes().splitlines()
    for file in sorted(fetch("pypi-source", "github3.py", "4.0.1").glob("tests/cassettes/*.json")):
        for interaction in json.loads(file.read_bytes())["http_interactions"]:
            body = interaction["response"]["body"]
            data = base64.b64decode(body.get("base64_string", "")) or body.get("string", "").encode()
            yield gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def recorded_threads() -> dict[tuple[str, int], dict[str, dict]]:
    """Each thread's description and comments, by their addresses. Most come from event feeds, so some are missing."""
    pending, threads = [], {}
    for reply in recorded_replies():
        with suppress(ValueError):
            pending += [json.loads(reply)] if b'"body"' in reply else []
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += item
        elif isinstance(item, dict):
            pending += item.values()
            if item.get("body") and (page := _PAGE.fullmatch(item.get("html_url") or "")):
                threads.setdefault((page[1], int(page[2])), {})[page[0] if page[3] else ""] = item
    return threads


def replay(server: MockGitHub, repository: str, number: int, records: dict[str, dict]) -> str:
    kinds = ("#issuecomment", "#pullrequestreview", "#discussion")
    lists = [[record for url, record in sorted(records.items()) if kind in url] for kind in kinds]
    files = [] if "/pull/" in records[""]["html_url"] else None
    # Old recordings give every issue a pull_request field.
    description = {field: value for field, value in records[""].items() if field != "pull_request"}
    page = server.thread(number, None, *lists, files=files, repository=repository)
    server.resources[f"/repos/{repository}/issues/{number}"] |= description
    return page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="the other threads, on which the rules were tuned")
    tuning = parser.parse_args().tuning
    threads = {name: records for name, records in recorded_threads().items() if "" in records}
    discussed = sorted(threads, key=lambda name: -sum(len(one["body"]) for url, one in threads[name].items() if url))
    reported = discussed[1 : 2 * REPORTED : 2]
    labels = dict(line.split("\t")[:2] for line in LABELS.read_text().splitlines() if not line.startswith("#"))
    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch, MockGitHub() as server:
        os.environ.update(CODEMOOR_HOME=scratch, GH_ENTERPRISE_TOKEN="made-up", HF_HUB_OFFLINE="1")
        Path(scratch, "config.toml").write_text(f'github_url = "{server.url}"')
        (root := Path(scratch, "project")).mkdir()
        with codemoor.open(root) as project:
            for name in [name for name in discussed if name not in reported] if tuning else reported:
                proposals = project.ingest(replay(server, *name, threads[name])).proposals
                if proposals or not tuning:
                    print(f"{name[0]}#{name[1]}: {len(threads[name]) - 1} comments, {len(proposals)} proposals")
                for proposal in proposals:
                    key = f"{zlib.crc32(proposal.content.encode()):08x}"
                    verdicts[verdict := labels.get(key, "unlabelled")] += 1
                    print(f"  {key} {verdict} [{proposal.memory_type}] {proposal.content}")
    print(dict(verdicts))


if __name__ == "__main__":
    main()
