"""The errors that Codemoor raises. Each message names the cause and the next step."""


class CodemoorError(Exception):
    """The base of every error below."""


class InputError(CodemoorError):
    """An argument, path or setting is wrong. Nothing was changed."""


class StorageError(CodemoorError):
    """The disk refused a read or a write. Nothing that was saved before is lost."""
