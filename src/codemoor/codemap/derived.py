"""Something computed from each file's content, once: a branch switch or a new worktree finds it in the cache."""

from collections.abc import Callable, Iterable, Mapping
from typing import Generic, TypeVar

from codemoor import limits
from codemoor.codemap import workers
from codemoor.installation import cache_version
from codemoor.notices import Notices
from codemoor.repo.files import FileList
from codemoor.storage.cache import Cache
from codemoor.storage.locks import try_lock
from codemoor.syntax.routes.file_routing import routed_by_path

_Value = TypeVar("_Value")


class Derived(Generic[_Value]):
    def __init__(
        self,
        files: FileList,
        cache: Cache,
        notices: Notices,
        stage: str,
        function: Callable[[str, str], _Value],
    ) -> None:
        """`function(path, text)` may use what `content_key` keeps of the path."""
        self.space = f"{function.__module__}.{function.__name__}:{cache_version()}"
        self._files = files
        self._cache = cache
        self._notices = notices
        self._stage = stage
        self._function = function
        self._known: dict[str, tuple[str, _Value]] = {}

    def get(self, path: str) -> _Value | None:
        return self.get_many([path]).get(path)

    def get_many(self, paths: Iterable[str]) -> dict[str, _Value]:
        """The value for each path that is listed and not skipped."""
        listed = self._files.files
        blobs = {path: file.blob for path in paths if (file := listed.get(path)) and not file.skipped}
        missing = self._load([path for path, blob in blobs.items() if self._known.get(path, ("",))[0] != blob])
        if len(missing) >= workers.WORTH_WORKERS:
            self._compute_in_turn(missing)
        elif missing:
            self._compute(missing)
        return {path: self._known[path][1] for path in blobs if path in self._known}

    def of_blobs(self, blobs: Mapping[str, str], read: Callable[[list[str]], Mapping[str, str]]) -> dict[str, _Value]:
        """The values for files as they once were, from the cache or from the texts that `read` has."""
        keys = {path: content_key(path, blob) for path, blob in blobs.items()}
        cached = self._cache.get_many(self.space, set(keys.values()))
        missing = {path: blob for path, blob in blobs.items() if keys[path] not in cached}
        texts = read(list(missing.values())) if missing else {}
        made = {keys[path]: self._function(path, texts[blob]) for path, blob in missing.items() if blob in texts}
        self._cache.put(self.space, made)
        cached |= made
        return {path: cached[key] for path, key in keys.items() if key in cached}

    def _load(self, paths: list[str]) -> list[str]:
        """Takes what the cache has, and returns the paths that are left."""
        if not paths:
            return []
        keys = {path: content_key(path, self._files.files[path].blob) for path in paths}
        cached = self._cache.get_many(self.space, set(keys.values()))
        for path, key in keys.items():
            if key in cached:
                self._known[path] = self._files.files[path].blob, cached[key]
            else:
                self._known.pop(path, None)
        return [path for path, key in keys.items() if key not in cached]

    def _compute_in_turn(self, paths: list[str]) -> None:
        """One indexer at a time: the others wait for as long as it gets on, and then find the work done."""
        while paths:
            with try_lock(self._cache.path.with_suffix(".indexing"), limits.LOCK_SECONDS) as held:
                left = self._load(paths)
                if held or len(left) == len(paths):
                    self._compute(left)
                    return
            paths = left

    def _compute(self, paths: list[str]) -> None:
        done = 0
        for batch in workers.apply(self._function, str(self._files.checkout.root), paths):
            self._cache.put(self.space, {content_key(path, blob): value for path, blob, value in batch})
            self._known.update((path, (blob, value)) for path, blob, value in batch)
            done += len(batch)
            self._notices.progress(self._stage, done, len(paths))


def content_key(path: str, blob: str) -> str:
    if routed_by_path(path):
        return blob + path
    name = path[path.rfind("/") + 1 :]
    return blob + name[max(name.rfind("."), 0) :]
