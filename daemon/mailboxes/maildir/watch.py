"""Hear of changes in a maildir. An event only ever means "look now"."""

import logging
import os
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from junkd.daemon.system import Wakeup

log = logging.getLogger(__name__)

# Open and close events are left out, or each look would set off the next.
_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
]


class Watch(events.FileSystemEventHandler):
    def __init__(self, root: Path, wakeup: Wakeup) -> None:
        self._wakeup = wakeup
        self._observer = Observer()
        try:
            self._observer.schedule(
                self, os.path.realpath(root), recursive=True, event_filter=_EVENTS
            )
            self._observer.start()
        except OSError as error:
            log.warning(
                "Cannot watch %s (%s), so it is only polled. Raise the fs.inotify limits.",
                root,
                error.strerror,
            )

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        places = (
            os.fsdecode(path).rpartition("/")[0] for path in (event.src_path, event.dest_path)
        )
        if event.is_directory or any(place.endswith(("/new", "/cur")) for place in places):
            self._wakeup.set()

    def stop(self) -> None:
        self._observer.stop()
        if self._observer.is_alive():
            self._observer.join()
