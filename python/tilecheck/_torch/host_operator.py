"""One of PyTorch's operators, as a function on CPU tensors that behaves as its CUDA kernel does."""

import re
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

import torch

from . import substitutes

Arguments: TypeAlias = dict[str, Any]
# What a call wrote or returned: arguments by their names, and new values by their positions.
Outputs: TypeAlias = dict[str | int, Any]

# They write in place, all of what they write, and never read it.
_OVERWRITING = frozenset(
    "bernoulli_ cauchy_ copy_ exponential_ fill_ geometric_ log_normal_ normal_ random_ uniform_ "
    "zero_ _cummax_helper _cummin_helper _foreach_copy_ _foreach_zero_".split()
)
_LACKS_THE_TYPE = re.compile("not implemented for '|Unsupported dtype|support tensors of type")
_default_generator_lock = threading.Lock()


def mapped(function: Callable[[Any], Any], kind: type, values: Mapping[Any, Any]) -> dict[Any, Any]:
    """Applies a function to the values of one kind, inside lists too."""

    def apply(value: Any) -> Any:
        if isinstance(value, kind):
            return function(value)
        return [apply(item) for item in value] if type(value) is list else value

    return {key: apply(value) for key, value in values.items()}


def leaves(values: Mapping[Any, Any]) -> Iterator[tuple[Any, Any]]:
    """Each value, or each item of a list, with its key."""
    for key, value in values.items():
        for item in value if type(value) is list else (value,):
            yield key, item


class HostOperator:
    def __init__(self, qualified_name: str) -> None:
        self.family, _, overload = qualified_name.removeprefix("aten::").partition(".")
        self.name = "aten::" + self.family.replace("_local_scalar_dense", "item")  # in findings
        self.overload = getattr(getattr(torch.ops.aten, self.family), overload or "default")
        schema = self.overload._schema
        self.argument_names = [argument.name for argument in schema.arguments]
        self.tags = frozenset(tag.name for tag in self.overload.tags)

        written = [a for a in schema.arguments if a.alias_info and a.alias_info.is_write]
        self.written = [argument.name for argument in written]
        self.outs = frozenset(argument.name for argument in written if argument.kwarg_only)
        self.unread = frozenset(self.written) if self.family in _OVERWRITING else self.outs
        by_alias = {frozenset(a.alias_info.before_set): a.name for a in written}
        self.returned: list[str | int] = [
            by_alias.get(frozenset(result.alias_info.before_set), position)
            if result.alias_info
            else position
            for position, result in enumerate(schema.returns)
        ]
        self.returns_numbers = any("Tensor" not in str(result.type) for result in schema.returns)

        takes_numbers = torch._C._should_allow_numbers_as_tensors(self.family)
        self._only_tensors = [
            argument.name
            for argument in schema.arguments
            if str(argument.type) == "Tensor" and not takes_numbers
        ]
        self._function = substitutes.function_for(self.family, self.overload)

    def compute(self, arguments: Arguments, seed: int | None) -> Outputs:
        """Writes in place, but for `out` arguments: those are new, since they may need resizing."""
        arguments = dict(arguments)
        for name in self.outs:
            arguments |= mapped(torch.empty_like, torch.Tensor, {name: arguments[name]})
        if "device" in self.argument_names:
            arguments["device"] = torch.device("cpu")
        self._wrap_numbers(arguments)
        result = self._call(arguments) if seed is None else self._call_seeded(arguments, seed)

        outputs: Outputs = {name: arguments.get(name) for name in self.written}
        results = [result] if len(self.returned) == 1 else result or ()
        for key, value in zip(self.returned, results, strict=True):
            if isinstance(key, int):
                outputs[key] = list(value) if isinstance(value, tuple) else value
        return outputs

    def _wrap_numbers(self, arguments: Arguments) -> None:
        """The dispatcher turns a scalar that C++ had wrapped in a tensor back into a number."""
        for name in self._only_tensors:
            number = arguments.get(name)
            if isinstance(number, int | float | complex):
                given = (arguments.get(other) for other in self._only_tensors)
                peer = next((value for value in given if isinstance(value, torch.Tensor)), number)
                exact = torch.float64 if isinstance(number, float) else None
                wrapped = torch.tensor(number, dtype=exact, device="cpu")
                arguments[name] = wrapped.to(torch.result_type(peer, number))

    def _call_seeded(self, arguments: Arguments, seed: int) -> Any:
        if "generator" in self.argument_names:
            arguments["generator"] = torch.Generator("cpu").manual_seed(seed)
            return self._call(arguments)
        with _default_generator_lock:
            state = torch.default_generator.get_state()
            torch.default_generator.manual_seed(seed)
            try:
                return self._call(arguments)
            finally:
                torch.default_generator.set_state(state)

    def _call(self, arguments: Arguments) -> Any:
        if self.family in substitutes.SUMMED_IN_FLOAT32 and "out_dtype" not in arguments:
            types = {value.dtype for _, value in leaves(arguments) if torch.is_tensor(value)}
            if len(types) == 1 and types <= {torch.float16, torch.bfloat16}:
                return self._call_widened(arguments)
        try:
            return self._function(**arguments)
        except RuntimeError as error:
            if _LACKS_THE_TYPE.search(str(error)) and self._narrow_types(arguments):
                return self._call_widened(arguments)
            raise

    @staticmethod
    def _narrow_types(arguments: Arguments) -> list[torch.dtype]:
        types = (getattr(value, "dtype", value) for _, value in leaves(arguments))
        return [t for t in types if isinstance(t, torch.dtype) and substitutes.wider(t) != t]

    def _call_widened(self, arguments: Arguments) -> Any:
        """Computes in a wider type, and rounds once."""
        narrow = self._narrow_types(arguments)[0]
        wide = mapped(
            lambda value: value.to(substitutes.wider(value.dtype)), torch.Tensor, arguments
        )
        wide = mapped(substitutes.wider, torch.dtype, wide)
        result = self._function(**wide)
        for (name, given), (_, used) in zip(leaves(arguments), leaves(wide), strict=True):
            if name in self.written and given is not used:
                (given.resize_(used.shape) if name in self.outs else given).copy_(used)

        def narrowed(value: Any) -> Any:
            if isinstance(value, tuple | list):
                return [narrowed(item) for item in value]
            is_wide = torch.is_tensor(value) and value.dtype == substitutes.wider(narrow)
            return value.to(narrow) if is_wide else value

        if isinstance(result, tuple) and not narrow.is_floating_point:
            return (narrowed(result[0]), *result[1:])  # the rest are indices and counts
        return narrowed(result)
