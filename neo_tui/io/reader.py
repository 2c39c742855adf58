"""What all sources share: any outcome of a read becomes a `Reading`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from neo_tui.core.errors import Missing, NeoTuiError, Unreadable
from neo_tui.core.reading import Reading, State
from neo_tui.io.files import fingerprint_of

Value = TypeVar("Value")


class Moment(NamedTuple):
    now: int
    is_past: bool = False

    @property
    def until(self) -> int | None:
        return self.now if self.is_past else None


@dataclass(frozen=True)
class Found(Generic[Value]):
    value: Value | None
    detail: str = ""
    empty: bool = False
    problems: Sequence[str] = ()


def cause_of(error: NeoTuiError | OSError) -> str:
    return (error.strerror or type(error).__name__).lower() if isinstance(error, OSError) else str(error)


class Source(ABC, Generic[Value]):
    def __init__(self, name: str, path: Path | str | None, why_off: str = "") -> None:
        self.name = name
        self.path = path
        self.reading: Reading[Value] = Reading(name, State.LOADING if path else State.OFF, detail=why_off)
        self._found: Found[Value] | None = None
        self._good_at: int | None = None

    @abstractmethod
    def _read(self, moment: Moment) -> Found[Value]:
        """Return the previous `Found` itself when nothing changed: everything downstream then rests."""

    def looks_current(self) -> bool:
        """A cheap hint that another read, at the same instant, would find nothing new."""
        return False

    def read(self, moment: Moment) -> Reading[Value]:
        if self.path is None:
            return self.reading
        try:
            found = self._read(moment)
        except (Missing, FileNotFoundError) as error:
            return self._fail(State.MISSING, cause_of(error))
        except (Unreadable, OSError) as error:
            return self._fail(State.UNREADABLE, cause_of(error))
        except Exception as error:
            # A bug in one reader must not blind the others. Its text could hold a payload.
            return self._fail(State.UNREADABLE, f"internal error: {type(error).__name__}")
        self._good_at = moment.now
        if found is not self._found:
            self._found = found
            state = State.EMPTY if found.empty else State.OK
            self.reading = Reading(self.name, state, str(self.path), found.value, found.detail, tuple(found.problems))
        return self.reading

    def _fail(self, state: State, detail: str) -> Reading[Value]:
        self._found, last = None, self.reading
        if (state, str(self.path), detail) != (last.state, last.path, last.detail):
            self.reading = Reading(
                self.name,
                state,
                str(self.path),
                detail=detail,
                last_good=last.shown,
                last_good_at=self._good_at,
            )
        return self.reading


class FileSource(Source[Value]):
    """A file that is parsed again only when it changes. The first candidate that exists is the file."""

    def __init__(
        self,
        name: str,
        candidates: Sequence[Path],
        parse: Callable[[Path], Found[Value]],
        *,
        absent: Found[Value] | None = None,
        needs_folder: bool = True,
        companions: Sequence[Path] = (),
    ) -> None:
        """`absent` is the answer for a file that need not exist, in a folder that does unless not needed."""
        super().__init__(name, candidates[0] if candidates else None)
        self._candidates = candidates
        self._companions = companions
        self._parse = parse
        self._absent = absent
        self._needs_folder = needs_folder
        self._seen: object = None
        self._parsed: Found[Value] | Unreadable | None = None

    def _read(self, moment: Moment) -> Found[Value]:
        self.path = path = next((each for each in self._candidates if each.exists()), self._candidates[0])
        try:
            seen = [fingerprint_of(each.stat()) for each in (path, *filter(Path.exists, self._companions))]
            if seen != self._seen or self._parsed is None:
                self._parsed, self._seen = self._parse_or_refuse(path), seen
        except FileNotFoundError:
            if self._absent is None or (self._needs_folder and not path.parent.is_dir()):
                raise
            return self._absent
        if isinstance(self._parsed, Unreadable):
            raise Unreadable(str(self._parsed))
        return self._parsed

    def _parse_or_refuse(self, path: Path) -> Found[Value] | Unreadable:
        try:
            return self._parse(path)
        except Unreadable as error:
            return Unreadable(str(error))  # without the traceback, which would keep the file's text alive


def inside(folder: Path | None, *names: str) -> list[Path]:
    return [folder / name for name in names] if folder else []
