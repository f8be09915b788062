"""Joins related files into one translation unit, so that their headers are parsed only once."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from scripts.lint.sources import HEADERS, INCLUDE, ROOT, is_cuda, text_of

FEWEST_FILES = 4
MOST_FILES = 30

UNNAMED_NAMESPACE = re.compile(r"^namespace \{\n(.*?)^\}  // namespace$", re.M | re.S)
# clang-format starts each declaration of a namespace in the first column.
TYPE_NAME = re.compile(r"^(?:struct|class|enum class|enum|union|using|concept) (\w+) [:={]", re.M)
OTHER_NAME = re.compile(
    r"^(?!template|namespace)(?:\[\[.*?\]\] )?\w[^=\n]*? (?!__)(\w+)(?:[({[;]| =)", re.M
)


def batches(files: list[Path]) -> list[list[Path]]:
    """One for each folder; small folders share. The largest come first, to keep all cores busy."""
    sizes = Counter(path.parent for path in files)
    groups: dict[object, list[Path]] = defaultdict(list)
    for path in sorted(files):
        folder = path.parent.relative_to(ROOT).parts
        area = folder if sizes[path.parent] >= FEWEST_FILES else folder[:2]
        groups[path if path.suffix in HEADERS else (area, is_cuda(path))].append(path)
    parts = [
        group[start : start + MOST_FILES]
        for group in groups.values()
        for start in range(0, len(group), MOST_FILES)
    ]
    return sorted(parts, key=len, reverse=True)


def private_names(text: str) -> set[str]:
    private = "".join(UNNAMED_NAMESPACE.findall(text))
    return {*TYPE_NAME.findall(private), *OTHER_NAME.findall(private)}


def kept_apart(text: str, shared_names: set[str], number: int) -> str:
    """Rewrites a file so that its own names do not clash with those of the others."""
    body_start = max((include.end() for include in INCLUDE.finditer(text)), default=0)
    head, body = text[:body_start], text[body_start:]
    if not re.search(r'^(namespace [\w:]+ \{|extern "C")', body, re.M) and "int main(" in body:
        body = f"namespace program{number} {{\n{body}}}\n"
    else:
        own_scopes = "|".join(re.findall(r"^namespace ([\w:]+) \{", body, re.M))
        for name in (private_names(body) & shared_names) | {"main"}:
            use = rf"(?<![.\w])(?<!->)(?<!::)(?:(?:{own_scopes})::)?{name}\b"
            body = re.sub(use, rf"\g<0>{number}", body)
    # Any #undef also makes readability-duplicate-include start afresh.
    macros = ["END_OF_FILE", *re.findall(r"^#define (\w+)", body, re.M)]
    return head + body + "".join(f"#undef {macro}\n" for macro in macros)


def joined(files: list[Path]) -> tuple[str, list[Path]]:
    """The text, and the file that each of its lines came from."""
    uses = Counter(name for path in files for name in private_names(text_of(path)))
    shared_names = {name for name, count in uses.items() if count > 1}
    texts = [kept_apart(text_of(path), shared_names, number) for number, path in enumerate(files)]
    origins = [path for path, text in zip(files, texts, strict=True) for _ in text.split("\n")]
    return "\n".join(texts), origins
