"""What the dispatcher calls in place of PyTorch's CUDA kernels."""

import contextlib
import functools
import itertools
import random
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from tilecheck._results import UnsupportedError

from . import advice, device, undefined
from .host_operator import Arguments, HostOperator, Outputs, leaves, mapped
from .operand import Operand

_Key = torch._C.DispatchKey
_CPU_MODES = torch._C.DispatchKeySet(_Key.AutocastCPU)
# Arguments that CUDA's kernels take on the host.
_MAY_BE_ON_THE_HOST = frozenset(
    "indices scalars batch_sizes input_lengths target_lengths lr p".split()
)
# They touch only some of `self`, so two streams may share it.
_PARTIAL = ("index", "_index_put", "gather", "scatter", "masked_", "take", "put_")

_captured_draws = itertools.count(1)
_operator_named = functools.cache(HostOperator)


@contextlib.contextmanager
def _below_all_modes() -> Iterator[None]:
    """What the host does for an operator is hidden from the program's modes, as a kernel is."""
    with (
        torch._C.DisableTorchFunction(),
        torch._C._DisableTorchDispatch(),
        torch._C._ExcludeDispatchKeyGuard(_CPU_MODES),
    ):
        yield


def run_on_host(qualified_name: str, /, *positional: Any, **named: Any) -> Any:
    operator = _operator_named(qualified_name)
    with _below_all_modes():
        given = dict(zip(operator.argument_names, positional, strict=False)) | named
        results = given | _run(operator, given)
    returned = tuple(results[key] for key in operator.returned)
    return returned[0] if len(returned) == 1 else returned or None


def copy(target: Tensor, source: Tensor, non_blocking: bool = False) -> Tensor:
    """Leaves to PyTorch the copies that it makes with cudaMemcpyAsync."""
    with _below_all_modes():
        if isinstance(source, Tensor) and source.is_cuda and not source._is_zerotensor():
            if target.is_cuda and not _is_plain_copy(target, source):
                _run(_operator_named("aten::copy_"), {"self": target, "src": source})
                return target
            if target.is_cpu:
                _poison_what_is_unwritten(Operand.of(source))
        native = torch.ops.aten.copy_.default._op_dk
        native(_Key.CompositeExplicitAutograd, target, source, non_blocking)
    return target


def for_printing(tensor: Tensor) -> Tensor:
    """A copy on the host. To look at undefined values is no fault, and a failed test does."""
    with _below_all_modes():
        device.synchronize_stream()
        operand = Operand.of(tensor)
        if not device.is_defined(operand):
            device.poison_undefined(operand)
        return device.HostViews("print").of(operand).clone()


def _is_plain_copy(target: Tensor, source: Tensor) -> bool:
    def form(tensor: Tensor) -> tuple[object, ...]:
        return tensor.dtype, tensor.shape, tensor.is_conj(), tensor.is_neg()

    return form(target) == form(source) and target.is_contiguous() and source.is_contiguous()


def _poison_what_is_unwritten(source: Operand) -> None:
    """The checks end at the host, where fresh memory's zeros could pass for a right answer."""
    if not device.is_defined(source):
        advice.note_unwritten_copy(device.poison_undefined(source))


def _run(operator: HostOperator, given: Arguments) -> Outputs:
    """Returns the new values. Arguments are written in place."""
    device.raise_pending_trap()
    _require_one_device(operator, given)
    arguments = mapped(lambda t: Operand.of(t) if t.is_cuda else t, Tensor, given)
    is_captured = torch._C._cuda_isCurrentStreamCapturing()
    seed = _draw_seed(operator, given, is_captured)
    views = device.HostViews(operator.name)

    if is_captured:
        # Only for the outputs' shapes: nothing may change until the graph is launched.
        arguments = mapped(Tensor.clone, Tensor, arguments)
        outputs = operator.compute(mapped(lambda o: views.of(o).clone(), Operand, arguments), seed)
        results = _allocate(operator, given, outputs)
        targets = _operands(results)
        seeds = None if seed is None else random.Random(seed)
        replay = functools.partial(_replay, operator, arguments, targets, seeds)
    else:
        states = _states_of_outputs(operator, arguments, seed)
        outputs = operator.compute(mapped(views.of, Operand, arguments), seed)
        results = _allocate(operator, given, outputs)
        targets = _operands(results)
        _store(operator, outputs, targets, states, views)
        replay = None

    hidden = {"self"} if operator.family.startswith(_PARTIAL) else set()
    device.submit(
        operator.name,
        _among(arguments, leaving=hidden | set(operator.written)),
        _among(targets, leaving=hidden),
        replay,
    )
    if _waits_for_its_stream(operator, given, is_captured):
        device.synchronize_stream()
    return results


def _replay(
    operator: HostOperator, arguments: Arguments, targets: Outputs, seeds: random.Random | None
) -> None:
    seed = None if seeds is None else seeds.getrandbits(63)
    with _below_all_modes():
        views = device.HostViews(operator.name)
        states = _states_of_outputs(operator, arguments, seed)
        outputs = operator.compute(mapped(views.of, Operand, arguments), seed)
        _store(operator, outputs, targets, states, views)


def _operands(results: Outputs) -> Outputs:
    return mapped(lambda t: Operand.of(t) if t.is_cuda else None, Tensor, results)


def _among(values: Arguments | Outputs, leaving: set[str]) -> list[Operand]:
    return [v for key, v in leaves(values) if isinstance(v, Operand) and key not in leaving]


def _require_one_device(operator: HostOperator, given: Arguments) -> None:
    if operator.family.startswith("_foreach"):
        return
    for name, value in leaves(given):
        if not isinstance(value, Tensor) or value.is_cuda or name in _MAY_BE_ON_THE_HOST:
            continue
        if name in operator.written or (value.dim() != 0 and value.numel() != 0):
            raise RuntimeError(
                "Expected all tensors to be on the same device, but found at least two devices, "
                f"cuda:0 and {value.device}! (argument {name} of {operator.name})"
            )


def _draw_seed(operator: HostOperator, given: Arguments, is_captured: bool) -> int | None:
    """From the CUDA generator's state, which moves on. So seeding, saving and forking all work."""
    if (
        "nondeterministic_seeded" not in operator.tags
        and "generator" not in operator.argument_names
    ):
        return None
    generator = given.get("generator") or torch.cuda.default_generators[0]
    if generator.device.type != "cuda":
        raise RuntimeError(
            f"Expected a 'cuda' device type for generator but found '{generator.device.type}'"
        )
    if is_captured:  # when a generator keeps its offset to itself
        return next(_captured_draws)
    offset = generator.get_offset()
    generator.set_offset(offset + 4)
    return random.Random(generator.initial_seed() << 64 | offset).getrandbits(63)


def _waits_for_its_stream(operator: HostOperator, given: Arguments, is_captured: bool) -> bool:
    if "indices" in given and isinstance(given["indices"], list):
        has_mask = any(i is not None and i.dtype == torch.bool for i in given["indices"])
        return has_mask and (operator.family == "index" or not is_captured)
    if operator.family == "repeat_interleave":
        return given.get("output_size") is None
    return operator.returns_numbers or "dynamic_output_shape" in operator.tags


def _states_of_outputs(
    operator: HostOperator, arguments: Arguments, seed: int | None
) -> undefined.States | None:
    if operator.family == "copy_" and arguments["self"].dtype == arguments["src"].dtype:
        # Byte by byte, since packed formats leave parts of an element unwritten.
        arguments = mapped(Operand.as_bytes, Operand, arguments)
    return undefined.spread(operator, arguments, seed)


def _allocate(operator: HostOperator, given: Arguments, outputs: Outputs) -> Outputs:
    """The device's tensor for each of the host's."""

    def allocate(output: Tensor) -> Tensor:
        if output.layout != torch.strided or output.is_quantized or output.is_nested:
            raise UnsupportedError(f"{operator.name} gives a tensor that is not dense")
        return torch.empty_like(output, device="cuda")

    for name in operator.outs:
        pairs = zip(leaves({name: given[name]}), leaves({name: outputs[name]}), strict=True)
        for (_, out), (_, output) in pairs:
            if out.shape != output.shape:
                out.resize_(output.shape)
                if not output.is_contiguous():
                    out.as_strided_(output.shape, torch.empty_like(output).stride())
    new = {key: value for key, value in outputs.items() if isinstance(key, int)}
    return {name: given.get(name) for name in operator.written} | mapped(allocate, Tensor, new)


def _store(
    operator: HostOperator,
    outputs: Outputs,
    targets: Outputs,
    states: undefined.States | None,
    views: device.HostViews,
) -> None:
    pairs = zip(leaves(outputs), leaves(targets), strict=True)
    for position, ((key, output), (_, target)) in enumerate(pairs):
        if not isinstance(target, Operand):
            continue
        if isinstance(key, int) or key in operator.outs:
            views.of(target).copy_(output)
        state = states[position] if states else None
        is_by_bytes = state is not None and state.dim() > len(target.shape)
        device.write_states(target.as_bytes() if is_by_bytes else target, state)
