"""What the checks of both languages share."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from codemoor.code.index import some_of
from codemoor.core.text import shorten
from codemoor.drift.survey import Report, Survey
from codemoor.syntax.modules import folders_above, join

GUARDED = "guarded optional import"
NO_MANIFEST = "no manifest"
UNREADABLE = "manifest does not parse"
SAMPLE = "fixture, template, vendored or built file"
MADE = "module made or found at run time"
SUPPLIED = "virtual module, or supplied by the host"

_FIXTURES = re.compile(
    r"(?:^|/)(?:(?:[^/]*[-_.])?fixtures?_*|_*test[-_]?(?:data|fixtures|cases)_*|__snapshots__|site-packages|\.yarn"
    r"|bower_components|tests?/(?:[^/]+/)?(?:data|samples|cases|inputs?|resources)|[^/]*\{[{%][^/]*"
    r"|[^/]*(?:blueprint|schematic|generator)s?/(?:[^/]+/){0,2}files)/"
)
_COPIES = re.compile(
    r"(?:^|/)(?:_*vendor(?:ed|s)?|_?(?:third|3rd)[-_]?party|dist|compiled|\.next|\.nuxt|\.output|\.svelte-kit"
    r"|_*generated_*)/|^(?:build/lib[^/]*|out|coverage)/"
)
_LAMBDA_SETTINGS = ("serverless.yml", "serverless.yaml", "samconfig.toml", "template.yaml", "template.yml")


class PackageImport(NamedTuple):
    written: str
    line: int
    is_guarded: bool = False
    is_for_types: bool = False
    is_in_function: bool = False


@dataclass
class Manifest:
    path: str
    name: str = ""
    packages: set[str] = field(default_factory=set)
    problem: str = ""
    """Why it does not parse."""


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def word_table(listed: str) -> dict[str, tuple[str, ...]]:
    """From `key=one,two other=three`."""
    return {key: tuple(values.split(",")) for key, _, values in (entry.partition("=") for entry in listed.split())}


def is_fixture(path: str) -> bool:
    return bool(_FIXTURES.search(path))


def is_sample(path: str, package_folder: str) -> bool:
    """Whether the file's imports are not the project's own to declare."""
    return is_fixture(path) or bool(_COPIES.search(path.removeprefix(package_folder).lstrip("/")))


def is_given_by_lambda(survey: Survey, path: str, name: str) -> bool:
    """AWS Lambda's runtimes come with the AWS SDK."""
    if not name.startswith(("boto3", "botocore", "aws-sdk", "@aws-sdk/")):
        return False
    settings = (join(folder, file) for folder in folders_above(path) for file in _LAMBDA_SETTINGS)
    return "lambda" in path.lower() or not survey.paths.isdisjoint(settings)


def warn_of_problem(report: Report, manifest: Manifest) -> None:
    if manifest.problem and not is_fixture(manifest.path):
        report.broken_file(
            f"{manifest.path} does not parse ({shorten(manifest.problem, 100)}), "
            "so the imports under it were not checked. Fix it and run again."
        )


def warn_of_no_manifest(report: Report, wanted: str, paths: set[str]) -> None:
    if paths:
        report.warn(f"The dependencies check did not run on {some_of(paths)}: no {wanted} is on the path.")
