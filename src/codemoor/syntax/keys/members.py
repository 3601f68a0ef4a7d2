"""The fields and enum variants in a parsed language, which its `members.scm` finds."""

from bisect import bisect_right

from codemoor.syntax.definitions import Definition, written_names
from codemoor.syntax.keys.records import FileKeys, Key, hash_of
from codemoor.syntax.languages import language_of
from codemoor.syntax.nodes import last_line, line_of
from codemoor.syntax.parsing import matches
from codemoor.syntax.records import FUNCTION_KINDS
from codemoor.syntax.symbols import parse_file, parts_of
from codemoor.syntax.tokens import tokens_of


def members(path: str, text: str) -> FileKeys:
    language = language_of(path)
    parsed = parse_file(text, language) if language else None
    if parsed is None or parsed.root is None:
        return FileKeys(errors=1)
    declared = [one for one in parsed.definitions if not one.is_inline]
    owners = [one for one in declared if one.symbol.name not in ("__init__", "constructor", "__construct")]
    starts = [one.node.start_byte for one in owners]
    taken = {one.symbol.qualified for one in declared}
    symbols = {one.name_node.id for one in declared}
    keys = []
    for _, captures in matches(parsed.root, parsed.language, parsed.language.members):
        kind = "variant" if "variant" in captures else "field"
        member = Definition(captures[kind][0], captures["name"][0], kind, captures)
        before = reversed(owners[: bisect_right(starts, member.node.start_byte)])
        owner = next((one.symbol for one in before if one.node.end_byte >= member.node.end_byte), None)
        if (owner and owner.kind in FUNCTION_KINDS) or member.name_node.id in symbols:
            continue
        *inner, name = written_names(member, parsed.source, parsed.language)
        names = (*((*owner.owners, owner.name) if owner else ()), *inner, name.strip(": "))
        if len(names) == 1 or "::".join(names) in taken:
            continue
        # The first one counts, as for a field that is declared and then set in a constructor.
        taken.add("::".join(names))
        member.parts = parts_of(member.node, parsed.language)
        tokens = tokens_of(parsed._replace(definitions=[member]), 0, one_spelling=True)
        keys.append(Key(names, kind, line_of(member.parts[0]), last_line(member.parts[-1]), hash_of(tokens)))
    return FileKeys(tuple(keys), len(parsed.damage))
