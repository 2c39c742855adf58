"""The base of every source's reader, and the reader for a source that is one file."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from neo_tui.core.errors import Unreadable
from neo_tui.core.reading import Found
from neo_tui.core.source import Moment
from neo_tui.io.files import fingerprint_of

Value = TypeVar("Value")


class Reader(ABC, Generic[Value]):
    """Reads one source again and again, and keeps what it needs to read only what has changed."""

    def __init__(self, path: Path | str) -> None:
        self.path = path
        """Is shown beside the reading. A reader with several candidates sets it to the one that it reads."""
        self.previous: Found[Value] | None = None
        """What the last read found, or None if it failed."""

    @abstractmethod
    def read(self, moment: Moment) -> Found[Value]:
        """Return `previous` itself when nothing has changed, so that no rule or pane does its work again."""

    def looks_current(self) -> bool:
        """A cheap hint that another read, at the same instant, would find nothing new."""
        return False

    def unless_unchanged(self, found: Found[Value]) -> Found[Value]:
        """`previous` if it is equal to this, for a reader that can tell only by comparing."""
        return self.previous if self.previous is not None and self.previous == found else found


class FileReader(Reader[Value]):
    """A file that is parsed again only when it changes. The first candidate that exists is the file."""

    def __init__(
        self,
        candidates: Sequence[Path],
        parse: Callable[[Path], Found[Value]],
        *,
        when_absent: Found[Value] | None = None,
        needs_folder: bool = True,
        companions: Sequence[Path] = (),
    ) -> None:
        """Some files exist only at times, and `when_absent` is then the answer.

        With `needs_folder`, that holds only while the file's folder exists; without the folder, the source is
        missing. A change to one of the `companions` has the file parsed again too.
        """
        super().__init__(candidates[0])
        self._candidates = candidates
        self._companions = companions
        self._parse = parse
        self._when_absent = when_absent
        self._needs_folder = needs_folder
        self._seen: object = None
        self._parsed: Found[Value] | Unreadable | None = None

    def read(self, moment: Moment) -> Found[Value]:
        self.path = path = first_existing(self._candidates)
        try:
            seen = [fingerprint_of(each.stat()) for each in (path, *filter(Path.exists, self._companions))]
            if seen != self._seen or self._parsed is None:
                self._parsed, self._seen = self._parse_or_refuse(path), seen
        except FileNotFoundError:
            if self._when_absent is None or (self._needs_folder and not path.parent.is_dir()):
                raise
            return self._when_absent
        if isinstance(self._parsed, Unreadable):
            raise Unreadable(str(self._parsed))
        return self._parsed

    def _parse_or_refuse(self, path: Path) -> Found[Value] | Unreadable:
        try:
            return self.unless_unchanged(self._parse(path))
        except Unreadable as error:
            return Unreadable(str(error))  # without the traceback, which would keep the file's text alive


def first_existing(candidates: Sequence[Path]) -> Path:
    """The first that exists, or else the likeliest."""
    return next(filter(Path.exists, candidates), candidates[0]) if len(candidates) > 1 else candidates[0]
