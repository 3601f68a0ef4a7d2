"""Installs the committed code as a stranger would, and uses every front end of each installation.

Usage: python benchmarks/install.py [--source wheel|git] [PYTHON ...]

Needs `uv` on PATH, PostgreSQL with pgvector, and a package index. No constraints apply.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from harness.scratch_user import scratch_user

from codemoor.retrieval import cross_encoder, models

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))

import document_samples  # noqa: E402
import postgres  # noqa: E402
import support  # noqa: E402
from tour import Tour  # noqa: E402


def uv(*arguments: object, folder: Path) -> None:
    subprocess.run(["uv", "--quiet", "--no-config", *map(str, arguments)], cwd=folder, check=True)


def megabytes(folder: Path) -> float:
    return sum(file.lstat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def build(folder: Path) -> dict[str, str]:
    """The wheel is built from the source distribution, as a packager's would be."""
    subprocess.run(["git", "clone", "--quiet", ROOT, folder / "clone"], check=True)
    uv("build", "--out-dir", folder / "dist", folder / "clone", folder=folder)
    (wheel,) = (folder / "dist").glob("*.whl")
    print(f"The wheel is {wheel.stat().st_size / 1e6:.2f} MB.\n")
    return {"wheel": wheel.as_uri(), "git": f"git+{(folder / 'clone').as_uri()}"}


def check_extras(tour: Tour, database: postgres.Database, installed: bool) -> None:
    tour.write("guide.pdf", document_samples.pdf(document_samples.line("Refunds take five days.", 700)))
    tour.write("guide.docx", document_samples.docx(document_samples.paragraph("Refunds take six days.")))
    tour.write("guide.html", "<h1>Refunds</h1><p>Refunds take seven days.</p>")
    for extra, arguments, answer in (
        ("documents", ["knowledge", "read", "guide.pdf"], "five days"),
        ("documents", ["knowledge", "read", "guide.docx"], "six days"),
        ("documents", ["knowledge", "read", "guide.html"], "seven days"),
        ("team", ["team", "init", "--database", database.dsn(), "--json"], '"action":"init"'),
    ):
        done = tour.run(*arguments)
        said = done.stdout + done.stderr
        assert (answer if installed else f"pipx install --force '.[{extra}]'") in said, said
        assert "Traceback" not in said, said
    assert '"reranked":true' in tour.run("remember", "nightly cron totals", "--mode", "local", "--json").stdout
    if installed:
        applied = database.cluster.execute("SELECT number FROM codemoor.migrations", database.name)
        assert len(applied) == len(list(ROOT.glob("src/codemoor/team/migrations/*.sql")))


def trial(python: str, source: str, extras: bool, folder: Path, cluster: postgres.Cluster) -> float:
    environment = folder / "environment"
    uv("venv", "--python", python, environment, folder=folder)
    uv("pip", "install", "--python", environment, f"codemoor{'[all]' * extras} @ {source}", folder=folder)
    size = megabytes(environment / "lib")
    support.COMMAND[:] = [str(environment / "bin/codemoor")]
    with scratch_user(folder):
        tour = Tour(folder / "payments")
        tour.take()
        check_extras(tour, cluster.create_database(), extras)
    return size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="*", default=[sys.executable])
    parser.add_argument("--source", choices=("wheel", "git"))
    options = parser.parse_args()
    if not cross_encoder._downloaded():
        for file in models.SOURCE_FILES:
            models.download_file(cross_encoder.MODEL, file)
    failures = 0
    with tempfile.TemporaryDirectory() as scratch, postgres.Cluster() as cluster:
        sources = build(Path(scratch))
        print("| Python | From | Extras | Installed, without bytecode |\n|---|---|---|---|")
        chosen = [options.source] if options.source else sources
        for source, extras, python in itertools.product(chosen, (False, True), options.pythons):
            version = subprocess.check_output([python, "--version"], text=True).split()[1]
            with tempfile.TemporaryDirectory() as folder:
                try:
                    outcome = f"{trial(python, sources[source], extras, Path(folder), cluster):.0f} MB"
                except Exception:
                    traceback.print_exc()
                    outcome, failures = "FAILED", failures + 1
            print(f"| {version} | {source} | {'all' if extras else 'none'} | {outcome} |", flush=True)
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
