"""Send every path that Python hands to the kernel through the mirror, for the rest of the process's life."""

import errno
import functools
import inspect
import io
import os
import stat
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import PurePath
from types import ModuleType
from typing import Any

from rewardlint.runtime.view import native
from rewardlint.runtime.view.mirror import Access, Mirror, real

# For each function of `os`, what it does to the parameters that are paths.
PATHS: dict[str, dict[str, Access]] = {
    **{name: {"path": "read"} for name in ("stat", "lstat", "access", "readlink", "getxattr", "listxattr")},
    **{name: {"path": "entry"} for name in ("mkdir", "rmdir", "remove", "unlink", "mkfifo", "mknod")},
    **{
        name: {"path": "change"}
        for name in ("truncate", "chmod", "chown", "utime", "setxattr", "removexattr")
    },
    **{name: {"src": "change", "dst": "entry"} for name in ("rename", "replace", "link")},
    "symlink": {"dst": "entry"},
}
ACT_ON_LINKS = ("lstat", "readlink", "rename", "replace")
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


def enter_view(mirror: Mirror) -> None:
    view = _View(mirror)
    replacements: dict[Any, Any] = {
        getattr(real, name): functools.partial(view.call, name) for name in PATHS if hasattr(real, name)
    }
    replacements |= {
        real.open: view.os_open,
        real.listdir: view.listdir,
        real.scandir: functools.partial(_Scan, view),
        real.chdir: view.chdir,
        real.getcwd: mirror.current_folder,
        real.getcwdb: lambda: os.fsencode(mirror.current_folder()),
        open: functools.partial(_open, open),
    }
    _replace_everywhere({id(old): _Replacement(old, new) for old, new in replacements.items()})
    io.FileIO = _FileIO  # type: ignore[misc]
    native.follow(view.locate, mirror)
    sys.dont_write_bytecode = True
    tempfile.tempdir = os.environ["TMPDIR"] = mirror.temporary
    os.chdir(os.getcwd())


class _View:
    def __init__(self, mirror: Mirror) -> None:
        self.mirror = mirror
        # What each descriptor was opened as, for calls that take `dir_fd`.
        self._opened: dict[int, str] = {}
        self._new_lock()
        os.register_at_fork(after_in_child=self._new_lock)

    def _new_lock(self) -> None:
        self._lock = threading.RLock()

    def text(self, path: Any, folder: int | None = None) -> str | None:
        """None for what is not a path, or is relative to a descriptor that the view did not open."""
        if not isinstance(path, str | bytes | os.PathLike) or folder not in (None, *self._opened):
            return None
        return os.fsdecode(path) if folder is None else os.path.join(self._opened[folder], os.fsdecode(path))

    def locate(self, path: Any, access: Access, follow: bool = True, folder: int | None = None) -> Any:
        if (text := self.text(path, folder)) is None:
            return path
        with self._lock:
            place = self.mirror.locate(text, access, follow)
        return os.fsencode(place) if isinstance(path, bytes) else place

    def call(self, name: str, /, *arguments: Any, **options: Any) -> Any:
        listed, given = list(arguments), []
        for key, access in PATHS[name].items():
            holder: Any
            holder, at = (options, key) if key in options else (listed, int(key == "dst"))
            if holder is listed and len(listed) <= int(at):
                continue
            follow = access != "entry" and name not in ACT_ON_LINKS and options.get("follow_symlinks", True)
            given.append(holder[at])
            folder = options.get(f"{key}_dir_fd", options.get("dir_fd"))
            holder[at] = self.locate(holder[at], access, follow, folder)
        if name in ("rename", "replace") and len(listed) == 2:
            self._keep_stand_ins_inside(*map(os.fsdecode, listed))
        return _in_users_words(given, getattr(real, name), *listed, **options)

    def _keep_stand_ins_inside(self, source: str, destination: str) -> None:
        """`shutil.move` answers this error by copying."""
        leaves = source.startswith(self.mirror.root) and not destination.startswith(self.mirror.root)
        if leaves and os.path.isdir(source):
            raise OSError(errno.EXDEV, os.strerror(errno.EXDEV))

    def os_open(self, path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
        access: Access = "overwrite" if flags & os.O_TRUNC else "change" if flags & WRITING else "read"
        place = self.locate(path, access, not flags & (os.O_NOFOLLOW | os.O_EXCL), dir_fd)
        descriptor: int = _in_users_words([path], real.open, place, flags, mode, dir_fd=dir_fd)
        self._opened.pop(descriptor, None)
        if stat.S_ISDIR(os.fstat(descriptor).st_mode) and (text := self.text(path, dir_fd)):
            self._opened[descriptor] = os.path.abspath(text)
        return descriptor

    def listdir(self, path: Any = ".") -> list[Any]:
        text = self.folder(path)
        with self._lock:
            place = self.mirror.listed(text) if text else path
        names = _in_users_words([path], real.listdir, place)
        return list(map(os.fsencode, names) if isinstance(path, bytes) else names)

    def folder(self, path: Any) -> str | None:
        return self.text("", path) if isinstance(path, int) else self.text("." if path is None else path)

    def chdir(self, path: Any) -> None:
        text = self.folder(path)
        with self._lock:
            _in_users_words([path], real.chdir, self.mirror.entered(text) if text else path)


def _in_users_words(
    given: list[Any], function: Callable[..., Any], /, *arguments: Any, **options: Any
) -> Any:
    try:
        return function(*arguments, **options)
    except OSError as error:
        for field, path in zip(("filename", "filename2"), given, strict=False):
            setattr(error, field, os.fspath(path) if isinstance(path, PurePath) else path)
        raise


def _opener(path: Any, flags: int) -> int:
    return os.open(path, flags, 0o666)


def _open(original: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """Through an opener, the file keeps the name that it was given."""
    if len(arguments) < 8 and options.get("opener") is None:
        options["opener"] = _opener
    return original(*arguments, **options)


_RealFileIO = io.FileIO


class _AnyFileIO(type):
    def __instancecheck__(cls, thing: Any) -> bool:
        return isinstance(thing, _RealFileIO) if cls is _FileIO else super().__instancecheck__(thing)


class _FileIO(io.FileIO, metaclass=_AnyFileIO):  # type: ignore[metaclass]
    def __init__(self, file: Any, mode: str = "r", closefd: bool = True, opener: Any = None) -> None:
        super().__init__(file, mode, closefd, opener or _opener)


class _Entry:
    """As `os.DirEntry`, which would show stand-ins as links."""

    def __init__(self, name: Any, path: Any, place: Any) -> None:
        self.name, self.path, self._place = name, path, place

    def __fspath__(self) -> Any:
        return self.path

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self._place, follow_symlinks=follow_symlinks)

    def inode(self) -> int:
        return os.lstat(self._place).st_ino

    def is_symlink(self) -> bool:
        return os.path.islink(self._place)

    def is_junction(self) -> bool:
        return False

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isdir(self._place) and (follow_symlinks or not self.is_symlink())

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isfile(self._place) and (follow_symlinks or not self.is_symlink())


class _Scan(Iterator[Any]):
    """As what `os.scandir` returns."""

    def __init__(self, view: _View, path: Any = ".") -> None:
        folder = view.folder(path)
        if not folder or (folder.startswith("/") and not view.mirror.is_private(view.mirror.resolve(folder))):
            with real.scandir(path) as entries:
                self._entries = iter(list(entries))
            return
        shown, folder = "" if isinstance(path, int) else path or ".", os.path.join(os.getcwd(), folder)
        self._entries = (
            _Entry(name, os.path.join(shown, name), os.path.join(folder, os.fsdecode(name)))
            for name in view.listdir(path)
        )

    def __next__(self) -> Any:
        return next(self._entries)

    def __enter__(self) -> "_Scan":
        return self

    def close(self, *_: Any) -> None:
        self._entries = iter(())

    __exit__ = close


class _Replacement:
    """Like the built-in that it replaces, it pickles by name and does not become a method in a class."""

    def __init__(self, original: Any, call: Callable[..., Any]) -> None:
        functools.update_wrapper(self, original)
        self._call, self._name = call, original.__name__
        for group in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            if original in group:
                group.add(self)

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        return self._call(*arguments, **options)

    def __reduce__(self) -> str:
        return str(self._name)


def _replace_everywhere(replacements: dict[int, _Replacement]) -> None:
    """Modules keep these functions under other names, and a few in their classes and default arguments."""
    for module in list(sys.modules.values()):
        names = vars(module) if isinstance(module, ModuleType) else {}
        names.update({name: replacements[id(old)] for name, old in names.items() if id(old) in replacements})
    for name in sys.modules.keys() & {"tempfile", "glob"}:
        for _, kind in inspect.getmembers(sys.modules[name], inspect.isclass):
            for key, member in list(vars(kind).items()):
                if isinstance(member, staticmethod) and id(member.__func__) in replacements:
                    setattr(kind, key, replacements[id(member.__func__)])
                elif inspect.isfunction(member) and member.__defaults__:
                    member.__defaults__ = tuple(replacements.get(id(old), old) for old in member.__defaults__)
