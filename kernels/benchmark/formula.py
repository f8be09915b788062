"""The formulas of a manifest: whole numbers and names, with + - * // and parentheses."""

import ast
import operator
from collections.abc import Callable, Mapping

OPERATIONS: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}


def evaluate(formula: str, names: Mapping[str, int]) -> int:
    """Raises ValueError for anything else, or for a negative result."""

    def value_of(node: ast.expr) -> int:
        match node:
            case ast.Constant(value=int(number)):
                return number
            case ast.Name(id=name) if name in names:
                return names[name]
            case ast.BinOp(left, operation, right) if type(operation) in OPERATIONS:
                return OPERATIONS[type(operation)](value_of(left), value_of(right))
        raise ValueError(f"'{formula}' cannot use '{ast.unparse(node)}'")

    try:
        result = value_of(ast.parse(f"({formula})", mode="eval").body)
    except (SyntaxError, ZeroDivisionError) as error:
        raise ValueError(f"'{formula}' has no value: {error.args[0]}") from None
    if result < 0:
        raise ValueError(f"'{formula}' is negative")
    return result
