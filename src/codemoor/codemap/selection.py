"""The files that a search's `paths` and `language` leave."""

from codemoor import inputs
from codemoor.codemap.index import CodeIndex
from codemoor.errors import InputError
from codemoor.repo.paths import select
from codemoor.syntax.file_kinds import language_name, languages_called


def matching_files(index: CodeIndex, patterns: list[str]) -> list[list[str]]:
    """The files of each pattern. A pattern without any is a warning, and all of them without any an error."""
    # A symbol's id stands for its file.
    selections = [select(index.checkout, pattern.partition("::")[0], index.listing.files) for pattern in patterns]
    if unmatched := [pattern for pattern, selected in zip(patterns, selections, strict=True) if not selected]:
        message = (
            f"No file matches {', '.join(unmatched)}. Paths are relative to {index.checkout.root}, "
            "`**` crosses folders, and ignored files are not listed."
        )
        if len(unmatched) == len(patterns):
            raise InputError(message)
        index.notices.warn(message)
    return selections


def narrowed(index: CodeIndex, paths: inputs.Strings, language: str | None) -> set[str] | None:
    """None when neither is given."""
    patterns = inputs.texts("paths", paths)
    files = {path for selected in matching_files(index, patterns) for path in selected} if patterns else None
    if not language:
        return files
    names = languages_called(language)
    return {path for path in (index.listing.files if files is None else files) if language_name(path) in names}
