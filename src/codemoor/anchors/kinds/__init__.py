"""The table of the kinds of anchor. A kind is one subclass of `Kind` and one row here."""

from codemoor.anchors.kinds.base import Kind
from codemoor.anchors.kinds.key import KeyKind
from codemoor.anchors.kinds.lines import LinesKind
from codemoor.anchors.kinds.paths import FileKind, FolderKind, RepositoryKind
from codemoor.anchors.kinds.symbol import SymbolKind
from codemoor.anchors.records import Stamp

# A written reference, or a stamp, belongs to the first kind that takes it.
KINDS: tuple[Kind, ...] = (
    SymbolKind(),
    KeyKind(),
    LinesKind(),
    RepositoryKind(),
    FolderKind(),
    FileKind(),
)


def kind_of(stamp: Stamp) -> Kind:
    return next(kind for kind in KINDS if kind.owns(stamp))
