from codemoor.knowledge.documents.records import Document
from codemoor.text import decode


def is_document(path: str) -> bool:
    """By its name: true for what a box indexes."""
    return path.lower().endswith((".md", ".txt"))


def read_document(data: bytes, name: str, content_type: str = "") -> Document:
    """`name` is a path or a URL, and `content_type` the HTTP header. Raises InputError, naming the cause."""
    return Document(decode(data) or "")
