"""What a run finds, and the errors that tell of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

Triple = tuple[int, int, int]


@dataclass(frozen=True)
class Location:
    file: str
    line: int


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A fault, or with the kind "unsupported" something that could not be run."""

    kind: str
    severity: str = "error"
    message: str
    kernel: str = ""
    locations: tuple[Location, ...] = ()
    """The innermost line first, and then the calls that it was inlined into."""
    other_locations: tuple[Location, ...] = ()
    """Of the other access of a race, or of where an undefined value came from."""
    tensor: str | None = None
    offset: int | None = None
    count: int = 1
    _text: str = field(default="", repr=False, compare=False)

    def __str__(self) -> str:
        return self._text.rstrip() or f"{self.severity}: {self.kind}: {self.message}"


@dataclass(frozen=True, kw_only=True)
class Launch:
    kernel: str
    grid: Triple
    block: Triple
    cluster: Triple
    dynamic_shared_bytes: int
    warp_instructions: int
    metrics: dict[str, float] = field(default_factory=dict, compare=False)
    """By Nsight Compute's names, once a block with `profile=True` has ended."""


class Error(Exception):
    """The base of tilecheck's errors."""

    def __init__(self, message: str, findings: Iterable[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = list(findings)


class KernelError(Error):
    """A check found a fault."""


class UnsupportedError(Error):
    """Something is not modelled, so the kernels were not checked to their end."""


class KernelWarning(UserWarning):
    """A finding of the severity "warning"."""


class UntestedVersionWarning(UserWarning):
    """A compiler's version is not one that tilecheck was tested with."""


def read_finding(entry: Mapping[str, Any]) -> Finding:
    """From a finding or an obstacle of the JSON report."""

    def places(other: bool) -> tuple[Location, ...]:
        return tuple(
            Location(place["file"], place["line"])
            for place in entry["locations"]
            if place.get("other", False) == other
        )

    return Finding(
        kind=entry.get("kind", "unsupported"),
        severity=entry.get("severity", "error"),
        message=entry["message"],
        kernel=entry["kernel"],
        locations=places(other=False),
        other_locations=places(other=True),
        tensor=entry.get("tensor"),
        offset=entry.get("offset"),
        count=entry.get("count", 1),
        _text=entry["text"],
    )


def read_launch(entry: Mapping[str, Any]) -> Launch:
    return Launch(
        kernel=entry["kernel"],
        grid=tuple(entry["grid"]),
        block=tuple(entry["block"]),
        cluster=tuple(entry["cluster"]),
        dynamic_shared_bytes=entry["dynamic_shared_bytes"],
        warp_instructions=entry["warp_instructions"],
    )


def error_for(findings: Iterable[Finding]) -> Error | None:
    errors = [finding for finding in findings if finding.severity == "error"]
    if not errors:
        return None
    is_fault = any(finding.kind != "unsupported" for finding in errors)
    kind = KernelError if is_fault else UnsupportedError
    return kind("\n\n".join(map(str, errors)), errors)
