"""Runs the scalar part of TileLang's IR, in which the compiler writes a kernel's launcher.

TileLang itself turns that launcher into C, which calls the CUDA driver. Interpreting it keeps its
checks of the arguments, and its arithmetic on shapes, grids and tensor maps, with no driver.
"""

import builtins
import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy

from tilecheck._results import UnsupportedError

Node = Any  # TileLang has no type annotations for its IR


def _truncated_quotient(left: Any, right: Any) -> Any:
    if isinstance(left, int):
        return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
    return numpy.divide(left, right)


_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Div": _truncated_quotient,
    "Mod": lambda left, right: left - _truncated_quotient(left, right) * right,
    "FloorDiv": operator.floordiv,
    "FloorMod": operator.mod,
    "Min": min,
    "Max": max,
    "EQ": operator.eq,
    "NE": operator.ne,
    "LT": operator.lt,
    "LE": operator.le,
    "GT": operator.gt,
    "GE": operator.ge,
}

_PURE_CALLS: dict[str, Callable[..., Any]] = {
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "bitwise_not": lambda value: not value if isinstance(value, bool) else ~value,
    "shift_left": operator.lshift,
    "shift_right": operator.rshift,
    "popcount": int.bit_count,
    "large_uint_imm": lambda low, high: high << 32 | low,
    "likely": lambda value: value,
    "isnullptr": lambda pointer: pointer == 0,
    "infinity": lambda _type: math.inf,
    "pow": numpy.power,
    "round": numpy.rint,
    "nearbyint": numpy.rint,
    "rsqrt": lambda value: 1 / numpy.sqrt(value),
    **{
        name: getattr(numpy, name)
        for name in (
            "ceil",
            "floor",
            "trunc",
            "fabs",
            "sqrt",
            "exp",
            "exp2",
            "log",
            "log2",
            "log10",
        )
    },
}


def as_type(value: Any, dtype: Node) -> Any:
    """Wraps or rounds as C does. A pointer is an address, or an object that stands for one."""
    name = str(dtype)
    if name == "bool":
        return bool(value)
    if name.startswith("uint"):
        return int(value) % 2**dtype.bits
    if name.startswith("int"):
        half = 2 ** (dtype.bits - 1)
        return (int(value) + half) % (2 * half) - half
    if name in ("float16", "float32", "float64"):
        return float(numpy.dtype(name).type(value))
    if name in ("handle", "void", ""):
        return value
    raise _unsupported(f"a value of type {name}")


def size_in_bytes(count: int, dtype: Node) -> int:
    return -(-count * int(dtype.bits * dtype.lanes) // 8)


def _unsupported(what: str) -> UnsupportedError:
    return UnsupportedError(f"tilecheck cannot run {what} outside T.Kernel in a TileLang function")


def _failure(assertion: Node) -> Exception:
    if hasattr(assertion, "message"):
        return RuntimeError(assertion.message.value)
    kind: type[Exception] = getattr(builtins, assertion.error_kind.value, RuntimeError)
    return kind("".join(part.value for part in assertion.message_parts))


class _Return(Exception):
    pass


class Interpreter:
    """A subclass supplies what lies outside the program."""

    def __init__(self) -> None:
        # By identity: == on two variables builds an expression.
        self._values: dict[int, Any] = {}

    def call(self, name: str, arguments: list[Any]) -> Any:
        raise _unsupported(f"a call of {name}")

    def allocate_global(self, name: str, size: int) -> object:
        raise _unsupported("an allocation")

    def run(self, function: Node, arguments: Iterable[Any]) -> None:
        for parameter, value in zip(function.params, arguments, strict=True):
            self._values[hash(parameter)] = value
        try:
            with numpy.errstate(all="ignore"):
                self._execute(function.body)
        except _Return:
            pass

    def value_of(self, expression: Node, known: Iterable[tuple[Node, Any]]) -> Any:
        self._values.update((hash(variable), value) for variable, value in known)
        return self._evaluate(expression)

    def _execute(self, node: Node) -> None:
        # Some versions nest each statement in the one before, deeper than Python may recurse.
        while node is not None:
            node = self._step(node)

    def _step(self, node: Node) -> Node:
        """Returns the statement inside this one that is still to be run, if any."""
        match type(node).__name__:
            case "SeqStmt":
                *first, last = node.seq
                for statement in first:
                    self._execute(statement)
                return last
            case "Bind" | "LetStmt":
                self._values[hash(node.var)] = self._evaluate(node.value)
            case "AssertStmt":
                if not self._evaluate(node.condition):
                    raise _failure(node)
            case "Evaluate":
                self._evaluate(node.value)
            case "AttrStmt" | "DeclBuffer":
                pass
            case "AllocBuffer":
                self._allocate(node, node.buffer.data, node.buffer.shape, node.buffer.dtype)
            case "Allocate":
                self._allocate(node, node.buffer_var, node.extents, node.dtype)
            case "BufferStore":
                self._host_array(node.buffer)[self._index(node)] = self._evaluate(node.value)
            case "IfThenElse":
                return node.then_case if self._evaluate(node.condition) else node.else_case
            case "For":
                start = self._evaluate(node.min)
                step = 1 if node.step is None else self._evaluate(node.step)
                for value in range(start, start + self._evaluate(node.extent), step):
                    self._values[hash(node.loop_var)] = value
                    self._execute(node.body)
                return None
            case "While":
                while self._evaluate(node.condition):
                    self._execute(node.body)
                return None
            case kind:
                raise _unsupported(f"a {kind} statement")
        return getattr(node, "body", None)

    def _evaluate(self, node: Node) -> Any:
        match type(node).__name__:
            case "IntImm" | "StringImm":
                return node.value
            case "Var" | "SizeVar":
                return self._values[hash(node)]
            case "Call":
                return self._evaluate_call(node)
            case kind if kind in _BINARY:
                result = _BINARY[kind](self._evaluate(node.a), self._evaluate(node.b))
                return as_type(result, node.dtype)
            case "FloatImm":
                return as_type(node.value, node.dtype)
            case "Cast":
                return as_type(self._evaluate(node.value), node.dtype)
            case "And":
                return self._evaluate(node.a) and self._evaluate(node.b)
            case "Or":
                return self._evaluate(node.a) or self._evaluate(node.b)
            case "Not":
                return not self._evaluate(node.a)
            case "Select":
                taken = node.true_value if self._evaluate(node.condition) else node.false_value
                return self._evaluate(taken)
            case "Let":
                self._values[hash(node.var)] = self._evaluate(node.value)
                return self._evaluate(node.body)
            case "BufferLoad":
                return self._host_array(node.buffer)[self._index(node)]
            case kind:
                raise _unsupported(f"a {kind} expression")

    def _evaluate_call(self, node: Node) -> Any:
        name = str(node.op.name).partition(".")[2]
        if name == "ret":
            raise _Return
        if name == "if_then_else":
            return self._evaluate(node.args[1 if self._evaluate(node.args[0]) else 2])
        if name == "address_of":
            load = node.args[0]
            return self._evaluate(load.buffer.data) + size_in_bytes(self._index(load), load.dtype)
        arguments = [self._evaluate(argument) for argument in node.args]
        if name == "reinterpret" and "float" not in f"{node.dtype}{node.args[0].dtype}":
            return as_type(arguments[0], node.dtype)
        if name in _PURE_CALLS:
            return as_type(_PURE_CALLS[name](*arguments), node.dtype)
        if name in ("tvm_call_packed", "call_extern"):
            return self.call(arguments[0], arguments[1:])
        result = self.call(name, arguments)
        return result if result is None else as_type(result, node.dtype)

    def _allocate(self, node: Node, data: Node, shape: Iterable[Node], dtype: Node) -> None:
        count = math.prod(map(self._evaluate, shape))
        if data.type_annotation.storage_scope in ("global", ""):
            self._values[hash(data)] = self.allocate_global(data.name, size_in_bytes(count, dtype))
        else:
            initial = node.annotations.get("tl.local_var_init")
            self._values[hash(data)] = [0 if initial is None else self._evaluate(initial)] * count

    def _host_array(self, buffer: Node) -> list[Any]:
        array = self._evaluate(buffer.data)
        if not isinstance(array, list):
            raise _unsupported(f"an access to the tensor {buffer.name}")
        return array

    def _index(self, access: Node) -> int:
        if len(access.indices) != 1:
            raise _unsupported(f"an access to {access.buffer.name} that is not flattened")
        return int(self._evaluate(access.indices[0]))
