"""Reads and validates kernels/OPERATOR/manifest.toml, which docs/benchmark.md describes."""

import math
import tomllib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kernels.benchmark.formula import evaluate

KERNELS = Path(__file__).resolve().parents[1]
VERSION = 1
ELEMENT_BYTES = {"f16": 2, "bf16": 2, "f32": 4, "e4m3": 1, "i32": 4}
PEERS = ("copy", "cublas", "eager", "compiled", "triton")
VALUES = ("normal", "weights", "permutation")

Table = dict[str, Any]
Options = dict[str, str | int | bool]


@dataclass(frozen=True)
class Tensor:
    dtype: str
    shape: tuple[int, ...]
    output: bool
    values: str

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * ELEMENT_BYTES[self.dtype]


@dataclass(frozen=True)
class Case:
    """One variant of an operator, with its sizes and types filled in."""

    operator: str
    variant: str
    sizes: str
    tensors: dict[str, Tensor]
    options: Options
    repeats: bool  # bit for bit
    bytes: int
    flops: int

    @property
    def dtype(self) -> str:
        return next(iter(self.tensors.values())).dtype


@dataclass(frozen=True)
class Workload:
    cases: list[Case]  # They share their tensors, and a target is for the first.
    peers: list[str]
    target: tuple[str, float] | None  # a peer, and the least speed relative to it


@dataclass(frozen=True)
class Manifest:
    examples: list[Case]  # small, in every variant and type
    workloads: list[Workload]


def checked(where: str, table: object, required: dict[str, type], **optional: type) -> Table:
    """Requires a table with no other keys, and values of these types."""
    if not isinstance(table, dict):
        raise ValueError(f"{where} must be a table")
    kinds = required | optional
    require_known(f"{where}: key", table, kinds)
    for key, kind in kinds.items():
        if key in required and key not in table:
            raise ValueError(f"{where} lacks '{key}'")
        if key in table and not isinstance(table[key], kind):
            raise ValueError(f"{where}: '{key}' must be of type {kind.__name__}")
    return table


def require_known(what: str, names: Iterable[object], known: Collection[str]) -> None:
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise ValueError(f"{what} '{name}' is not one of: {', '.join(known)}")


def make_case(operator: str, top: Table, name: str, sizes: object, chosen: Table) -> Case:
    if not isinstance(sizes, dict) or any(type(n) is not int or n < 0 for n in sizes.values()):
        raise ValueError(f"sizes must be a table of whole numbers, not {sizes}")
    require_known("variant", [name], top["variants"])
    kinds: dict[str, type] = {"with": list, "options": dict, "types": dict, "shapes": dict}
    variant = checked(f"variant {name}", top["variants"][name], {}, repeats=bool, **kinds)
    optional = [key for key, entry in top["signature"].items() if entry.get("optional")]
    given = variant.get("with", [])
    require_known("optional tensor", given, optional)
    require_known("tensor", variant.get("shapes", {}), top["signature"])
    require_known("type name", variant.get("types", {}), top["types"])

    # A type name stands for a type, or for an earlier name.
    types = {dtype: dtype for dtype in ELEMENT_BYTES}
    defaults = {key: choices[0] for key, choices in top["types"].items()}
    for key, choice in (defaults | chosen | variant.get("types", {})).items():
        require_known("type", [choice], types)
        types[key] = types[choice]

    tensors = {}
    for key, entry in top["signature"].items():
        require_known("type", [entry["type"]], types)
        shape = variant.get("shapes", {}).get(key, entry["shape"])
        if not isinstance(shape, list) or not shape:
            raise ValueError(f"the shape of {key} must be a list of formulas")
        extents = tuple(evaluate(str(extent), sizes) for extent in shape)
        if key in given or key not in optional:
            output, values = entry.get("output", False), entry.get("values", "normal")
            tensors[key] = Tensor(types[entry["type"]], extents, output, values)

    names = sizes | {key: ELEMENT_BYTES[dtype] for key, dtype in types.items()}
    names |= {key: int(key in given) for key in optional}
    return Case(
        operator,
        name,
        " ".join(f"{key}={size}" for key, size in sizes.items()),
        tensors,
        variant.get("options", {}),
        variant.get("repeats", True),
        evaluate(top["bytes"], names),
        evaluate(top["flops"], names),
    )


def make_workload(operator: str, top: Table, entry: object) -> Workload:
    table = checked("a workload", entry, {"sizes": dict, "peers": list}, variants=list, target=dict)
    require_known("peer", table["peers"], PEERS)
    variants = table.get("variants", ["default"])
    cases = [make_case(operator, top, name, table["sizes"], {}) for name in variants]
    if not cases or any(case.tensors != cases[0].tensors for case in cases):
        raise ValueError(f"a workload needs variants that take the same tensors, not {variants}")
    if "target" not in table:
        return Workload(cases, table["peers"], None)
    target = checked("a target", table["target"], {"peer": str, "speed": float})
    require_known("a target's peer", [target["peer"]], table["peers"])
    return Workload(cases, table["peers"], (target["peer"], target["speed"]))


def parse(operator: str, text: str) -> Manifest:
    top = tomllib.loads(text)
    if top.get("version") != VERSION:
        raise ValueError(f"version is {top.get('version')!r}, and this release reads {VERSION}")
    required: dict[str, type] = {"version": int, "bytes": str, "flops": str, "examples": list}
    required |= {"signature": dict, "variants": dict, "workloads": list}
    checked("the manifest", top, required, types=dict)
    for key, entry in top["signature"].items():
        checked(key, entry, {"shape": list, "type": str}, output=bool, optional=bool, values=str)
        require_known(f"{key}: values", [entry.get("values", "normal")], VALUES)
    if not top["examples"] or not any(entry.get("output") for entry in top["signature"].values()):
        raise ValueError("the manifest needs an example, and an output in its signature")

    choices: list[Table] = [{}]
    for key, dtypes in top.setdefault("types", {}).items():
        if not isinstance(dtypes, list) or not dtypes:
            raise ValueError(f"types: '{key}' must list at least one type")
        choices = [choice | {key: dtype} for choice in choices for dtype in dtypes]
    examples = [
        make_case(operator, top, variant, sizes, choice)
        for variant in top["variants"]
        for sizes in top["examples"]
        for choice in choices
    ]
    return Manifest(examples, [make_workload(operator, top, entry) for entry in top["workloads"]])


def load(path: Path) -> Manifest:
    """Raises ValueError, with the path and the reason."""
    try:
        return parse(path.parent.name, path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None


def load_all() -> dict[str, Manifest]:
    return {path.parent.name: load(path) for path in sorted(KERNELS.glob("*/manifest.toml"))}
