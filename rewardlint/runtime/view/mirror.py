"""Where a path leads in the view.

The mirror is a scratch folder laid out like the whole file system. What the worker has not changed is a
*stand-in*: a link to the real file or folder. A write first replaces the stand-ins on its way with copies.
The worker's current folder lies in the mirror, so native code that uses relative paths sees the view too.
"""

import contextlib
import errno
import fcntl
import itertools
import os
import stat
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Literal

# What a call does: reads, changes a folder's entry, changes the contents, or replaces all the contents.
Access = Literal["read", "entry", "change", "overwrite"]

# The functions of `os` as they are before the view takes them over.
real = SimpleNamespace(**vars(os))

# Tells a stand-in's target from that of any other link, and means the same to the kernel as "/".
STAND_IN = "/././"
SYSTEM = ("/dev", "/proc", "/sys", "/run", "/var/lock")
TEMPORARY = ("/tmp", "/var/tmp")
# Native code writes through stand-ins, so the folders nearest to the current one are copied at once, up to
# this many entries, and with them the smallest files. It takes a few hundredths of a second.
EAGER_ENTRIES, EAGER_FILES, EAGER_BYTES = 1000, 200, 2**24
# Nothing writes here but Python and version control.
UNWRITTEN = (".", "__pycache__", "node_modules")
# As the kernel's limit.
MOST_LINKS = 40


class Mirror:
    def __init__(self, scratch: str, project: str) -> None:
        scratch, self.project = os.path.realpath(scratch), os.path.realpath(project)
        self.scratch = scratch
        self.root, self.temporary = f"{scratch}/view", f"{scratch}/tmp"
        libraries = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib", "scripts")]
        self.libraries = _prefixes(*libraries, scratch)
        # Programs meet in these places, and keep caches that native code reads.
        self._shared = (
            *_prefixes(*SYSTEM, *TEMPORARY, tempfile.gettempdir()),
            os.path.realpath(os.path.expanduser("~")).rstrip("/") + "/.",
        )
        # For each copied folder, its real entries as they were when last seen.
        self._seen: dict[str, dict[str, int | None]] = {}
        self._entered: set[str] = set()
        # A child process finds its parent's mirror in place.
        with contextlib.suppress(FileExistsError):
            real.mkdir(self.temporary)
            real.symlink(STAND_IN, self.root)

    def is_private(self, path: str) -> bool:
        path += "/"
        if path.startswith(self.libraries):
            return False
        if not path.startswith(self._shared):
            return True
        # A project may itself lie in a shared place.
        return path.startswith(tuple(f"{folder}/" for folder in (self.project, *sys.path) if folder))

    def current_folder(self) -> str:
        return str(real.getcwd().removeprefix(self.root) or "/")

    def locate(self, path: str, access: Access = "read", follow: bool = True) -> str:
        """The path to hand to the kernel. `follow` is whether to follow a link at the path's end."""
        if not path or (
            path.startswith(self.libraries) and not path.startswith(self.root) and ".." not in path
        ):
            return path
        path = self.resolve(path, follow)
        if not self.is_private(path):
            return path
        if access == "read":
            return _stands_for(self.root + path) or self.root + path
        with self._exclusive():
            for folder in _ancestors(path):
                self._copy(folder, "entry")
            self._copy(path, access)
        return self.root + path

    def resolve(self, path: str, follow: bool = True) -> str:
        """The absolute path, through the links that the view has."""
        whole = path if path.startswith("/") else f"{self.current_folder()}/{path}"
        parts, done, links = whole.removeprefix(self.root).split("/")[::-1], "", 0
        while parts:
            part = parts.pop()
            if part in ("", ".", ".."):
                done = done.rpartition("/")[0] if part == ".." else done
                continue
            here = f"{done}/{part}"
            if here in ("/dev", "/proc") and not f"{self.project}/".startswith(f"{here}/"):
                return "/".join([here, *parts[::-1]])  # Only the kernel can follow /dev/stdout.
            target = self._link_at(here)
            if target is None or not (follow or any(parts)):
                done = here
                continue
            if (links := links + 1) > MOST_LINKS:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
            parts += target.split("/")[::-1]
            done = "" if target.startswith("/") else done
        return done or "/"

    def listed(self, path: str) -> str:
        """As `locate`, for a folder whose entries are wanted."""
        folder = self.resolve(path)
        if folder in self._seen and self.is_private(folder):
            self._fill(folder)
        return self.locate(path)

    def entered(self, path: str) -> str:
        """As `locate`, for a folder that is to be the current one."""
        place, folder = self.locate(path, "entry"), self.resolve(path)
        if self.is_private(folder) and folder not in self._entered:
            self._entered.add(folder)
            room = EAGER_BYTES
            with self._exclusive():
                for size, file in sorted(self._nearby_files(folder))[:EAGER_FILES]:
                    if (room := room - size) >= 0:
                        with contextlib.suppress(OSError):
                            self._copy(file, "change")
        return place

    @contextlib.contextmanager
    def _exclusive(self) -> Iterator[None]:
        """The processes of a vector environment all copy the same log folder at the same moment."""
        lock = real.open(self.scratch, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)
            os.close(lock)

    def _nearby_files(self, top: str) -> Iterator[tuple[int, str]]:
        """Each with its size. The folders on the way are copied."""
        folders, room = [top], EAGER_ENTRIES
        for folder in folders:
            with contextlib.suppress(OSError):
                with real.scandir(self.root + folder) as entries:
                    limit = None if folder == top else room + 1
                    names = [entry.name for entry in itertools.islice(entries, limit)]
                if folder != top and len(names) > room:
                    continue
                room = max(room - len(names), 0)
                self._copy(folder, "entry")
                for path in (os.path.join(folder, name) for name in names if not name.startswith(UNWRITTEN)):
                    facts = real.lstat(_stands_for(self.root + path) or self.root + path)
                    if stat.S_ISDIR(facts.st_mode) and self.is_private(path):
                        folders.append(path)
                    elif stat.S_ISREG(facts.st_mode) and not _is_program(path, facts.st_mode):
                        yield facts.st_size, path

    def _link_at(self, path: str) -> str | None:
        self._catch_up(path)
        target = _target(self.root + path if self.is_private(path) else path)
        return _target(target) if target and target.startswith(STAND_IN) else target

    def _catch_up(self, path: str) -> None:
        """Show what native code or another program has written at the real path since it was last seen."""
        folder, _, name = path.rpartition("/")
        if not name or (seen := self._seen.get(folder or "/")) is None:
            return
        try:
            facts = real.lstat(path)
        except OSError:
            return
        stamp = facts.st_mtime_ns if stat.S_ISREG(facts.st_mode) else None
        if seen.get(name, -1) != stamp:
            with contextlib.suppress(OSError):
                if name in seen:
                    real.unlink(self.root + path)
            with contextlib.suppress(OSError):
                real.symlink(STAND_IN + path[1:], self.root + path)
            seen[name] = stamp

    def _fill(self, folder: str) -> None:
        with contextlib.suppress(OSError):
            for name in real.listdir(folder):
                self._catch_up(f"{folder.rstrip('/')}/{name}")

    def _copy(self, path: str, access: Access) -> None:
        """If a stand-in is at this path, put the worker's own file or folder in its place."""
        self._catch_up(path)
        place = (self.root + path).rstrip("/")
        if not (original := _stands_for(place)):
            return
        try:
            facts = real.lstat(original)
        except FileNotFoundError:
            real.unlink(place)
            return
        if stat.S_ISDIR(facts.st_mode):
            real.unlink(place)
            real.mkdir(place)
            if original[len(STAND_IN) - 1 :] != path:  # It has been moved.
                for name in real.listdir(original):
                    real.symlink(f"{original}/{name}", f"{place}/{name}")
                return
            self._seen[path] = {}
            # Shared folders can be huge, and only native code looks at them here, as in "../data".
            if self.is_private(path) or path == os.path.dirname(self.project):
                self._fill(path)
        elif stat.S_ISREG(facts.st_mode) and access != "entry":
            draft = f"{self.temporary}/.copy-{os.getpid()}"
            with open(real.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), "wb") as copy:
                if access == "change":
                    with open(real.open(original, os.O_RDONLY), "rb") as source:
                        copy.writelines(iter(lambda: source.read(2**20), b""))
            real.chmod(draft, stat.S_IMODE(facts.st_mode))
            real.utime(draft, ns=(facts.st_atime_ns, facts.st_mtime_ns))
            real.replace(draft, place)


def _is_program(path: str, mode: int) -> bool:
    """Nothing writes to these, and a copy might not find its libraries."""
    return bool(mode & stat.S_IXUSR) or path.endswith((".py", ".so"))


def _prefixes(*folders: str) -> tuple[str, ...]:
    return tuple({f"{spelling}/" for folder in folders for spelling in (folder, os.path.realpath(folder))})


def _ancestors(path: str) -> Iterator[str]:
    return (path[:at] or "/" for at, letter in enumerate(path) if letter == "/")


def _target(link: str) -> str | None:
    try:
        return str(real.readlink(link))
    except OSError:
        return None


def _stands_for(place: str) -> str | None:
    target = _target(place)
    return target if target and target.startswith(STAND_IN) else None
