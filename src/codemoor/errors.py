"""The errors that Codemoor raises. Each message names the cause and the next step."""

from codemoor.masking import mask


class CodemoorError(Exception):
    """The base of every error below."""

    def __str__(self) -> str:
        """A message may repeat what was typed or read."""
        return mask(super().__str__())


class InputError(CodemoorError):
    """An argument, path or setting is wrong. Nothing was changed."""


class StorageError(CodemoorError):
    """The disk refused a read or a write. Nothing that was saved before is lost."""
