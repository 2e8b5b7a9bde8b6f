"""Joins a session as a stepped participant. See docs/participants.md."""

import contextlib
import numbers
import re
import socket
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

Value = float | int | str
"""A property's value. Numbers and booleans arrive as floats, except whole numbers from 2**53 on."""

_JOIN_TIMEOUT_SEC = 30


class ParticipantError(Exception):
    """The session refused a line, or the connection closed before the session's end."""


class Step(NamedTuple):
    """An order to advance from `sim` by `dt`, both in seconds. Answer it with `Participant.done`."""

    step: int
    sim: float
    dt: float
    tick: int
    grid_ns: int
    inputs: tuple[Value, ...]


class Reset(NamedTuple):
    """A new run starts at `sim` seconds. It needs no answer."""

    run: int
    sim: float


def _parse(word: str) -> Value:
    if word.startswith('"'):
        return unquote(word[1:-1])
    number = float(word)
    return int(word) if abs(number) >= 2**53 and re.fullmatch(r"-?\d+", word) else number


def _format(value: Value | None) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        return f'"{quote(value)}"'
    # The conversions turn NumPy's numbers into plain ones.
    return str(int(value)) if isinstance(value, numbers.Integral) else repr(float(value))


class Participant:
    """A connection to a session's --participants port. Iterate over it for steps and resets, until the end.

    `address` is PORT or HOST:PORT. `period` is in model steps, or a time such as "100ms". Each step brings the
    properties named in `inputs`, and its answer sets those in `outputs`.
    """

    def __init__(
        self,
        address: str | int,
        name: str,
        *,
        period: int | str = 1,
        inputs: Sequence[str] = (),
        outputs: Sequence[str] = (),
        late: Literal["go", "hold"] | None = None,
    ) -> None:
        if isinstance(inputs, str) or isinstance(outputs, str):
            raise TypeError("inputs and outputs are lists of paths")
        for word in (name, str(period), late or "", *inputs, *outputs):
            if re.search(r"[\s,]", word):
                raise ValueError(f"{word!r} has a space or a comma")
        host, _, port = str(address).rpartition(":")
        if not port.isdigit() or not 0 < int(port) < 65536:
            raise ValueError(f"{address!r} is not PORT or HOST:PORT")
        self.end_step: int | None = None
        """The model step at which the session ended, once it has."""
        self._open_step: int | None = None
        self._socket = socket.create_connection((host.strip("[]") or "127.0.0.1", int(port)), _JOIN_TIMEOUT_SEC)
        self._lines = self._socket.makefile(encoding="utf-8")
        try:
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            keys = f"name={name} period={period} get={','.join(inputs)} set={','.join(outputs)}"
            self._send(f"join 1 {keys}" + (f" late={late}" if late else ""))
            kind, *words = self._read()
            if kind != "welcome":
                raise ParticipantError(f"no participants' port answers at {address}")
            self._socket.settimeout(None)
        except BaseException:
            self._disconnect()
            raise
        welcome = dict(word.split("=", 1) for word in words if "=" in word)
        self.dt = float(welcome["dt"])
        """The length of a step, in seconds."""
        self.unset = tuple(path for path in welcome.get("unset", "").split(",") if path)
        """The inputs that had no value at the join, which shows a misspelt path."""

    def __iter__(self) -> Iterator[Step | Reset]:
        while self.end_step is None:
            if self._open_step is not None:
                raise ParticipantError(f"step {self._open_step} was not answered with done()")
            match self._read():
                case ["step", step, sim, dt, tick, grid_ns, *values]:
                    self._open_step = int(step)
                    yield Step(int(step), float(sim), float(dt), int(tick), int(grid_ns), tuple(map(_parse, values)))
                case ["reset", run, sim, *_]:
                    yield Reset(int(run), float(sim))
                case ["end", step, *_]:
                    self.end_step = int(step)
                case ["step" | "reset" | "end" as kind, *_]:
                    raise ParticipantError(f"too few words in a line that starts with {kind}")

    def done(self, *outputs: Value | None) -> None:
        """Answer the step with one value for each output. None leaves one unchanged."""
        if self._open_step is None:
            raise ParticipantError("done() was called with no step to answer")
        self._send(" ".join(["done", str(self._open_step), *map(_format, outputs)]))
        self._open_step = None

    def close(self) -> None:
        """Leave the session."""
        self._send("leave")
        self._disconnect()

    def __enter__(self) -> "Participant":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        # A model that has failed must not say leave, or the rig would run on without it.
        if error is None or isinstance(error, GeneratorExit) or (isinstance(error, SystemExit) and not error.code):
            self.close()
        else:
            self._disconnect()

    def _disconnect(self) -> None:
        self._lines.close()
        self._socket.close()

    def _send(self, line: str) -> None:
        # If the session has closed the connection, the next read tells why.
        with contextlib.suppress(OSError):
            self._socket.sendall(line.encode() + b"\n")

    def _read(self) -> list[str]:
        with contextlib.suppress(ConnectionError):
            for line in self._lines:
                if line.startswith("error "):
                    raise ParticipantError("the session refused: " + line.removeprefix("error ").strip())
                # A line without its end was cut off, and could hold half a number.
                if line.endswith("\n") and not line.isspace():
                    return line.split()
        raise ParticipantError("the connection closed before the session's end")
