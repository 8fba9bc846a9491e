"""Write files that only their owner can read, and that a kill never leaves half written."""

import fcntl
import glob
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def unused_name(directory: Path, stem: str, suffix: str) -> Path:
    """STEM.SUFFIX, or else STEM.2.SUFFIX and so on."""
    stems = itertools.chain([stem], (f"{stem}.{number}" for number in itertools.count(2)))
    paths = (directory / f"{start}.{suffix}" for start in stems)
    return next(path for path in paths if not os.path.lexists(path))


@contextmanager
def staged(file: Path, data: bytes, purpose: str = "trial") -> Iterator[Path]:
    """A private file beside `file` that holds `data` until the block ends."""
    directory = Path(os.path.realpath(file)).parent
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory, prefix=f".{file.name}.{purpose}-") as scratch:
        path = Path(scratch, file.name)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        yield path


def write(file: Path, data: bytes) -> None:
    """Replace the file in one step. If it is a link, as into dotfiles, it stays one."""
    target = Path(os.path.realpath(file))
    with staged(file, data, "new") as path:
        if os.geteuid() == 0 and target.exists():  # root must not lock the owner out
            os.chown(path, target.stat().st_uid, target.stat().st_gid)
        path.replace(target)
    directory = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)


@contextmanager
def locked(file: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold a lock that ends with the process. Without `wait`, a held one is a BlockingIOError."""
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


def remove_leftovers(file: Path) -> None:
    """Remove what a killed `write` left. The caller makes sure that none is under way."""
    for scratch in Path(os.path.realpath(file)).parent.glob(f".{glob.escape(file.name)}.new-*"):
        shutil.rmtree(scratch, ignore_errors=True)
