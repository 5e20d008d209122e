"""Lends the library a storage for any scheme of fsspec, which is imported only once one is met."""

import _thread
import os
import re
import threading
import time
import urllib.parse
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from . import _native
from ._workers import Job

_MOST_REMEMBERED = 1 << 20
_IO, _ABSENT, _UNSUPPORTED, _MEMORY = -2, -3, -4, -5
# What file systems call the mark of a file's version, the surest first.
_MARKS = ("generation", "ETag", "etag", "blob_id", "sha", "md5Hash", "crc32c", "mtime")
_TIMES = ("LastModified", "last_modified", "updated", "modify", "created")
_CHANGED = "the file has changed; leave files unchanged during a run"


def _plain(mark: Any) -> Any:
    """A listing may give a time in seconds, where a file's own description has a date."""
    return mark.timestamp() if hasattr(mark, "timestamp") else mark


class _Facts(NamedTuple):
    is_folder: bool
    size: int
    mark: str  # its key, or empty
    value: Any
    is_fresh: bool  # the mark is a whole second that may not be over, and so may serve twice

    @classmethod
    def of(cls, info: dict[str, Any]) -> "_Facts":
        mark = next((key for key in _MARKS + _TIMES if info.get(key)), "")
        size = -1 if info.get("size") is None else int(info["size"])
        value = _plain(info.get(mark))
        is_whole = isinstance(value, int | float) and value % 1 == 0
        is_fresh = is_whole and abs(time.time() - value) < 2
        return cls(info["type"] == "directory", size, mark, value, is_fresh)

    @property
    def version(self) -> int:
        import hashlib  # which would slow every start

        digest = hashlib.blake2b(repr(self).encode(), digest_size=8).digest()
        return int.from_bytes(digest, "little") if self.mark and not self.is_fresh else 0


def _is_absent(error: BaseException) -> bool:
    """Some file systems call a file missing when its server has failed, or denies access."""
    cause = error.__cause__
    response = getattr(cause, "response", None)
    status = getattr(cause, "status", None) or getattr(response, "status_code", 404)
    has_failed = isinstance(cause, OSError) and not isinstance(cause, FileNotFoundError)
    is_missing = isinstance(error, FileNotFoundError | NotADirectoryError)
    return is_missing and status == 404 and (response is not None or not has_failed)


def _answer(function: Callable[[], Any], secrets: set[str]) -> tuple[int, Any]:
    try:
        return 0, function()
    except BaseException as error:
        status, message = _IO, f"{type(error).__name__}: {error}"
        if _is_absent(error):
            status, message = _ABSENT, "No such file or folder"
        elif isinstance(error, ImportError | NotImplementedError):
            status, message = _UNSUPPORTED, str(error) or "the file system cannot do that"
        elif isinstance(error, MemoryError):
            status, message = _MEMORY, "out of memory"
        for secret in ["\0", *secrets]:
            message = message.replace(secret, "")
        return status, message.encode(errors="backslashreplace")


class _Call(Job):
    """A thread of its own runs it, since nothing can interrupt a file system.

    That is no threading.Thread. Ctrl-C breaks one that is starting, and is lost in one being freed.
    """

    def __init__(self, function: Callable[[], Any], secrets: set[str]) -> None:
        super().__init__(lambda: _answer(function, secrets), 0)
        _thread.start_new_thread(self.run, ())

    def poll(self) -> Any:
        return self.result() if self.ends_soon() else None


class _Check:
    """fsspec cannot tie a read to a version, so the file is looked at again after each. One look
    serves all the reads that ended before it began."""

    def __init__(self) -> None:
        self._lock, self._began = threading.Lock(), 0

    def confirm(self, system: Any, path: str, facts: _Facts) -> None:
        read_at = time.monotonic_ns()
        with self._lock:
            if self._began > read_at:
                return
            began = time.monotonic_ns()
            system.invalidate_cache(path)
            info = system.info(path)
            if (info["size"], _plain(info.get(facts.mark, facts.value))) != (
                facts.size,
                facts.value,
            ):
                raise OSError(_CHANGED)
            self._began = began


class _Session:
    """It remembers what it first learnt of each file, and holds every read to that."""

    def __init__(self) -> None:
        self._typed_roots: dict[str, str] = {}  # by their spelling without the password
        self._secrets: set[str] = set()
        self._known: dict[str, _Facts] = {}
        self._rechecks = os.environ.get("PINFEED_FSSPEC_RECHECK") != "0"
        self._process = 0

    def begin(self, method: str, path: bytes, offset: int, size: int) -> _Call:
        if self._process != os.getpid():  # neither connections nor locks survive fork()
            self._systems: dict[str, Any] = {}
            self._checks = weakref.WeakValueDictionary[str, _Check]()
            self._connecting = threading.Lock()
            self._process = os.getpid()
        extent = (offset, size) if method == "read" else ()
        function = getattr(self, f"_{method}")
        return _Call(lambda: function(os.fsdecode(path), *extent), self._secrets)

    def _admit(self, url: str) -> bytes:
        if re.search(r"::\w+://", url):
            raise NotImplementedError("chained URLs are not read; give the last one alone")
        if found := re.match(r"([^/]+//[^/:@]*):([^/]+)(@[^/@]+)", url):
            self._typed_roots[found[1] + found[3]] = found[0]
            self._secrets.update([found[2], urllib.parse.unquote(found[2])])
            url = found[1] + url[found.start(3) :]
        return os.fsencode(url)

    def _locate(self, url: str) -> tuple[Any, str]:
        """The file system, and its own spelling of the path."""
        root = "/".join(url.split("/", 3)[:3])
        url, scheme = self._typed_roots.get(root, root) + url[len(root) :], url.partition(":")[0]
        with self._connecting:
            if root not in self._systems:
                try:
                    import fsspec
                except ImportError:
                    advice = f"{scheme}:// is read through fsspec; run pip install fsspec"
                    raise ImportError(advice) from None
                if scheme not in {*fsspec.available_protocols(), *fsspec.registry}:
                    raise OSError(f"there is no storage for {scheme}://, in pinfeed or in fsspec")
                self._systems[root] = fsspec.core.url_to_fs(url)[0]
        return self._systems[root], self._systems[root]._strip_protocol(url)

    def _remember(self, url: str, facts: _Facts) -> _Facts:
        is_kept = len(self._known) < _MOST_REMEMBERED
        return self._known.setdefault(url, facts) if is_kept else facts

    def _facts(self, url: str) -> _Facts:
        if url in self._known:
            return self._known[url]
        system, path = self._locate(url)
        system.invalidate_cache(path)  # an earlier run in this process may have filled it
        return self._remember(url, _Facts.of(system.info(path)))

    def _stat(self, url: str) -> tuple[bool, int, int]:
        return self._facts(url).is_folder, 0, 0

    def _open(self, url: str) -> tuple[bool, int, int]:
        facts = self._facts(url)
        if facts.is_folder:
            raise FileNotFoundError(url)
        if facts.size < 0:
            raise NotImplementedError("the file system does not tell the file's size")
        self._known.setdefault(url, facts)
        return False, facts.size, facts.version

    def _list(self, folder: str) -> bytes:
        system, path = self._locate(folder)
        system.invalidate_cache(path)
        entries = []
        for info in system.ls(path, detail=True):
            if info["name"].strip("/") == path.strip("/"):  # a file, or the folder's own marker
                continue
            name = info["name"].rstrip("/").rpartition("/")[2]
            is_link = info.get("islink") or info["type"] == "link"
            facts = self._facts(folder + name) if is_link else _Facts.of(info)
            self._remember(folder + name, facts)
            entries.append(f"{'d' if facts.is_folder else 'f'}{name}\0")
        return os.fsencode("".join(entries))

    def _read(self, url: str, offset: int, size: int) -> bytes:
        system, path = self._locate(url)
        facts = self._facts(url)
        try:
            content = bytes(system.cat_file(path, start=offset, end=offset + size))
            if self._rechecks:
                self._checks.setdefault(url, _Check()).confirm(system, path, facts)
        except FileNotFoundError as error:
            raise OSError(_CHANGED if _is_absent(error) else str(error.__cause__)) from None
        if len(content) != size:
            raise OSError(f"the file system gave {len(content)} bytes in place of {size}")
        return content


def register() -> None:
    _native.read_urls_with(_Session)
