"""Make junkd fail between two of its writes, to the mailbox or to the database.

As a program, it runs a junkd command that sends itself SIGKILL at the point that FUSE names.
"""

import contextlib
import functools
import inspect
import os
import re
import signal
import sys
import threading
from pathlib import Path

from junkd.daemon.mailboxes.imap.client import Client
from junkd.daemon.store import database

_WRITES = (
    *((Client, name) for name in ("move", "copy", "add_flags", "uid_expunge")),
    (Path, "rename"),
    (Path, "replace"),
)


class Fuse:
    """The points are "before copy", "after copy" and so on, and "before commit", "after commit"."""

    def __init__(self, blow, patch=setattr):
        self._blow, self._points, self._left = blow, "", 0
        for owner, name in _WRITES:
            patch(owner, name, self._around(getattr(owner, name), name))
        patch(database, "transaction", self._around_commit(database.transaction))

    def arm(self, points, count):
        """Blow at the count-th point that matches the pattern; a count of 0 disarms."""
        self._points, self._left = points, count

    def _reach(self, point):
        if self._left and re.search(self._points, point):
            self._left -= 1
            if not self._left:
                self._blow(point)

    def _around(self, function, name):
        @functools.wraps(function)
        def wrapper(*arguments, **options):
            self._reach(f"before {name}")
            result = function(*arguments, **options)
            self._reach(f"after {name}")
            return result

        return wrapper

    def _around_commit(self, transaction):
        @contextlib.contextmanager
        def wrapper(*arguments, **options):
            with transaction(*arguments, **options):
                yield
                self._reach("before commit")
            self._reach("after commit")

        return wrapper

    def count_calls(self):
        """Add a point "call" at each function call in the models, in every thread."""

        def profile(frame, event, _):
            code = frame.f_code
            is_function = code.co_flags & inspect.CO_OPTIMIZED  # not the import of a module
            if event == "call" and is_function and "/models/" in code.co_filename:
                self._reach("call")

        sys.setprofile(profile)
        threading.setprofile(profile)


if __name__ == "__main__":
    from junkd.daemon.commands import main

    points, _, count = os.environ["FUSE"].rpartition(":")
    fuse = Fuse(lambda point: os.kill(os.getpid(), signal.SIGKILL))
    fuse.arm(points, int(count))
    if points == "call":
        fuse.count_calls()
    main()
