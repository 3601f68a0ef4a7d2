"""Measures the graph of C# against Roslyn, in the columns of call_graph.py.

Usage: python benchmarks/call_graph_csharp.py DOTNET_ROOT CHECKOUT ...

DOTNET_ROOT is the folder of a .NET SDK that has `dotnet`, `sdk` and `packs`. No package is restored, so Roslyn cannot
bind some calls. An edge there counts as wrong, which makes each precision a lower bound.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from call_graph import COLUMNS, HERE, listed_users, oracle_calls, precision, recall, resolved_edges

import codemoor


def built_oracle(dotnet: Path, work: Path) -> list[Path]:
    """The command that runs it."""
    roslyn = max(dotnet.glob("sdk/*/Roslyn/bincore"))
    libraries = [shutil.copy(roslyn / f"Microsoft.CodeAnalysis{part}.dll", work) for part in ("", ".CSharp")]
    shutil.copy(roslyn / "csc.runtimeconfig.json", work / "oracle.runtimeconfig.json")
    framework = max(dotnet.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*")).glob("*.dll")
    options = ["-nologo", f"-out:{work / 'oracle.dll'}", *(f"-r:{one}" for one in (*libraries, *framework))]
    subprocess.run([dotnet / "dotnet", roslyn / "csc.dll", *options, HERE / "call_graph_oracle.cs"], check=True)
    return [dotnet / "dotnet", work / "oracle.dll", dotnet]


def measure(oracle: list[Path], checkout: Path) -> str:
    answers = json.loads(subprocess.check_output([*oracle, checkout]))
    with codemoor.open(checkout) as project:
        files = project.signatures("**/*.cs").files
        calls = [one for one in oracle_calls([one[1:] for one in answers if one[0]], files) if one.targets]
        uses = [one for one in oracle_calls([one[1:] for one in answers], files) if one.targets]
        edges = list(resolved_edges(project, files))
        users = listed_users(project, files, uses, [])
    certain = [edge for edge in edges if (edge.type, edge.confidence) == ("calls", "certain")]
    references = [edge for edge in edges if edge.type == "references"]
    of_calls = f"{precision(certain, calls, [])} | {recall(certain, calls, [])}"
    return (
        f"| {checkout.name} | {of_calls} | {users} | {precision(edges, uses, [])} | {precision(references, uses, [])} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("dotnet", type=Path)
    parser.add_argument("checkouts", type=Path, nargs="+")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        os.environ.update(CODEMOOR_HOME=f"{work}/home", CODEMOOR_INDEX_SECONDS="inf", DOTNET_CLI_TELEMETRY_OPTOUT="1")
        oracle = built_oracle(options.dotnet.resolve(), Path(work))
        head = f"| Project | {' | '.join(COLUMNS)} |"
        print(head, "|---" * (head.count("|") - 1) + "|", sep="\n")
        for checkout in options.checkouts:
            print(measure(oracle, checkout.resolve()), flush=True)


if __name__ == "__main__":
    main()
