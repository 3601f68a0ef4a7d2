"""The address that Next.js gives a file by its place."""

import re
from typing import NamedTuple

_SCRIPT = r"\.(?:[jt]sx?|mjs)"
# In a monorepo a package may be called `app` too.
_APP_ROUTER = re.compile(rf"(?:(?:.*/)?src/|(?:.*?/)??(?<!apps/)(?<!packages/))app/(?P<folders>(?:.*/)?)route{_SCRIPT}")
_PAGES_ROUTER = re.compile(rf"(?:.*?/)??pages(?P<address>/api(?:/.+?)??)(?:/index)?(?<!\.d){_SCRIPT}")


class FileRoute(NamedTuple):
    address: str
    exports_methods: bool
    """The app router's way. Under `pages/api` the default export serves every method."""


def routed_by_path(path: str) -> FileRoute | None:
    if "/route." in path and (match := _APP_ROUTER.fullmatch(path)):
        folders = match["folders"].split("/")[:-1]
        if not any(folder.startswith("_") for folder in folders):
            return FileRoute("/" + "/".join(folder for folder in folders if not folder.startswith(("(", "@"))), True)
    if "pages/api" in path and (match := _PAGES_ROUTER.fullmatch(path)):
        return FileRoute(match["address"], False)
    return None
