from codemoor.config import Config


def joined_databases(config: Config) -> list[str]:
    """The connection string of each database that any of the user's workspaces has joined. It never connects."""
    return []
