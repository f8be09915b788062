"""Makes the PTX of a generated kernel point at the Python that it came from."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

# What the CUDA compiler is told that the generated file is called.
GENERATED_NAME = "tilelang-generated.cu"

_LINE_DIRECTIVE = re.compile(r'#line (\d+) "(.*)"\n')
_FILE = re.compile(r'^\s*\.file\s+(\d+)\s+"(.*)".*\n', re.MULTILINE)
_LOCATION = re.compile(
    r"\.loc\s+(\d+)\s+(\d+)\s+(\d+)(?:, function_name [^,]+, inlined_at (\d+) (\d+) (\d+))?"
)
# An inlined .loc must name its function, by a label in this section.
_NO_NAME = "$L__tilecheck_no_name"
_NO_NAME_SECTION = f"\n\t.section\t.debug_str\n\t{{\n{_NO_NAME}:\n.b8 0\n\t}}\n"


class Line(NamedTuple):
    file: str
    number: int


@dataclass(frozen=True)
class GeneratedSource:
    """CUDA as TileLang generates it for a GPU, and the Python line of each line that has one."""

    text: str
    origins: dict[int, Line]
    # Of the function and its T.Kernel blocks. Code that TileLang makes up, such as a pipeline's
    # barriers, has only one of these for an origin.
    scope_lines: set[Line]

    @staticmethod
    def from_directives(marked: str, scope_lines: set[Line]) -> "GeneratedSource":
        """Takes out the #line directives, each of which TileLang puts before a single line."""
        lines: list[str] = []
        origins: dict[int, Line] = {}
        for line in marked.splitlines(keepends=True):
            directive = _LINE_DIRECTIVE.fullmatch(line)
            if not directive:
                lines.append(line)
            elif not directive[2].startswith("<"):
                origins[len(lines) + 1] = Line(
                    re.sub(r"\\(.)", r"\1", directive[2]), int(directive[1])
                )
        return GeneratedSource("".join(lines), origins, scope_lines)

    def frames(self, number: int, saved_as: Path) -> list[Line]:
        """The lines to show for one generated line, innermost first."""
        origin = self.origins.get(number)
        generated = Line(str(saved_as), number)
        if origin is None:
            return [generated]
        return [generated, origin] if origin in self.scope_lines else [origin]


def point_at_python(ptx: str, source: GeneratedSource, saved_as: Path) -> str:
    """Rewrites .file and .loc. The frames inside TileLang's and CUDA's headers are left out."""
    generated = {number for number, name in _FILE.findall(ptx) if name.endswith(GENERATED_NAME)}
    headers = dict(_FILE.findall(ptx))
    file_numbers: dict[str, int] = {}
    latest: dict[tuple[str, ...], list[Line]] = {}

    def own_frames(file: str, line: str, *_column: str) -> list[Line]:
        return source.frames(int(line), saved_as) if file in generated and line != "0" else []

    def position(line: Line) -> str:
        return f"{file_numbers.setdefault(line.file, len(file_numbers) + 1)} {line.number} 0"

    def rewrite(match: re.Match[str]) -> str:
        here, call = match.group(1, 2, 3), match.group(4, 5, 6)
        # A call is named by its position alone: it is the latest .loc there.
        outer = (latest.get(call) or own_frames(*call)) if call[0] else []
        frames = latest[here] = list(dict.fromkeys(own_frames(*here) + outer))
        if not frames:  # in a header's function that was not inlined, or on no line
            file = str(saved_as) if here[0] in generated else headers.get(here[0], "")
            frames = [Line(file, int(here[1]))]
        directives = [f".loc\t{position(frames[-1])}"]
        for inner, caller in zip(frames[-2::-1], frames[::-1], strict=False):
            directives.append(
                f".loc\t{position(inner)}, function_name {_NO_NAME}, inlined_at {position(caller)}"
            )
        return "\n\t".join(directives)

    body = _LOCATION.sub(rewrite, _FILE.sub("", ptx))
    files = "".join(
        f'\t.file\t{number} "{_escaped(name)}"\n' for name, number in file_numbers.items()
    )
    return body + files + _NO_NAME_SECTION


def _escaped(name: str) -> str:
    return "".join(
        chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\' else f"\\{byte:03o}"
        for byte in name.encode(errors="surrogateescape")
    )
