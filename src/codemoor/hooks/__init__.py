"""The hooks front end."""


def answer(client: str) -> None:
    raise NotImplementedError(client)
