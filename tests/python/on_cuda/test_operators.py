"""PyTorch's own operators, which the host computes."""

import threading

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

import tilecheck


def cuda(*shape, dtype=torch.float32):
    return torch.randn(shape, device="cuda").to(dtype)


def in_place(x, y):
    x = x.clone()
    x[1:, ::2].add_(y[1:, ::2]).relu_()
    x[x > 1] = 0
    return x.index_add_(0, torch.tensor([0, 0], device=x.device), y[:2])


def into_outs(x, y):
    torch.mul(x, y, out=(same := x.clone()))
    torch.add(same, y, out=same)
    torch.max(x, 1, out=(values := x.new_empty(0), places := x.new_empty(0, dtype=torch.long)))
    return same, values, places


FUNCTIONS = {
    "broadcast": lambda x, y: x * y[0] + 2 - y[:, :1],
    "numbers": lambda x, y: (x % 0.75, 2**x, torch.where(x > 0, y, 0.5), (x * 9).int() // 2),
    "views": lambda x, y: x.t()[1:, ::2].contiguous() + y.t()[1:, ::2].flip(0),
    "lists": lambda x, y: (torch.cat([x, y.half()]), *torch._foreach_add([x, y], [y, x])),
    "several results": lambda x, y: (*x.topk(2), *y.sort(0), *torch.var_mean(x, 0)),
    "sizes from values": lambda x, y: (x[y > 0], x.nonzero(), (x * 2).long().unique()),
    "factories": lambda x, y: (torch.arange(5, device=x.device), torch.eye(3, device=x.device)),
    "in place": in_place,
    "out": into_outs,
    "no elements": lambda x, y: (x[:0] @ y.t(), x[:0].sum(0), x[:, :0].softmax(0)),
    "complex": lambda x, y: torch.complex(x, y).conj() @ torch.complex(y, x).t(),
    "convolution": lambda x, y: F.conv1d(x[None], y[:, None, :3], groups=4),
    "fp8": lambda x, y: x.to(torch.float8_e4m3fn)[[2, 0]].view(torch.uint8),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_results_are_the_cpus_and_lie_on_the_device(name):
    x, y = cuda(4, 6), cuda(4, 6)
    results = FUNCTIONS[name](x, y)
    assert_close(results, FUNCTIONS[name](x.cpu(), y.cpu()), check_device=False)
    assert all(part.is_cuda for part in results)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_narrow_types_are_summed_in_float32(dtype):
    a, b = cuda(8, 512, dtype=dtype), cuda(512, 8, dtype=dtype)
    exact = a.cpu().float() @ b.cpu().float()
    assert torch.equal((a @ b).cpu(), exact.to(dtype))
    assert torch.equal(torch.mm(a, b, out_dtype=torch.float32).cpu(), exact)
    assert_close(a.softmax(1, dtype=torch.float32).cpu(), a.cpu().float().softmax(1))
    assert torch.native_layer_norm(a, [512], None, None, 1e-5)[1].dtype == torch.float32


def test_division_by_a_number_multiplies_by_its_reciprocal():
    x = torch.arange(1000.0)
    assert not torch.equal(x / 448, x * (1 / 448))
    assert torch.equal((x.cuda() / 448).cpu(), x * (1 / 448))
    assert torch.equal((x.cuda() / torch.full_like(x, 448).cuda()).cpu(), x / 448)


def test_conversion_to_integers_saturates():
    x = torch.tensor([torch.nan, 1e20, -torch.inf, -1.5], device="cuda")
    assert x.int().tolist() == [0, 2**31 - 1, -(2**31), -1]
    assert x.long().tolist() == [-(2**63), 2**63 - 1, -(2**63), -1]


def test_what_only_a_gpu_takes():
    counts = torch.histc(torch.tensor([0, 2, 2], device="cuda"), bins=3, min=0, max=2)
    assert (counts.dtype, counts.tolist()) == (torch.int64, [1, 0, 2])
    divisor = torch.tensor([0, 2], device="cuda")
    assert torch.where(divisor != 0, 6 // divisor, -1).tolist() == [-1, 3]


@pytest.mark.parametrize("shapes", [((), ()), ((16, 1), (1, 256)), ((16, 2), (2, 2))])
def test_scaled_products(shapes):
    a, b = cuda(16, 256, dtype=torch.float8_e4m3fn), cuda(256, 256, dtype=torch.float8_e4m3fn).t()
    scales = [torch.rand(shape, device="cuda") for shape in shapes]
    wide = [
        F.interpolate(torch.atleast_2d(scale)[None, None], matrix.shape)[0, 0] * matrix.float()
        for matrix, scale in zip((a, b), scales, strict=True)
    ]
    assert_close(torch._scaled_mm(a, b, *scales, out_dtype=torch.float32), wide[0] @ wide[1])


@pytest.mark.parametrize(
    "function",
    [
        lambda x: F.scaled_dot_product_attention(x, x, x, is_causal=True),
        lambda x: F.scaled_dot_product_attention(x, x, x, x[0, 0, :, :4] > -1),
        lambda x: F.rms_norm(x, [8], x[0, 0, 0]),
        lambda x: F.layer_norm(x, [8], x[0, 0, 0], x[0, 0, 1]),
        lambda x: F.batch_norm(x, None, None, x[0, :, 0, 0], x[0, :, 0, 1], training=True),
        lambda x: torch.gru_cell(x[0, 0], x[0, 1], x.reshape(-1, 8)[:24], x.reshape(-1, 8)[8:]),
    ],
)
def test_autograd(function):
    x = cuda(2, 4, 4, 8).requires_grad_()
    twin = x.detach().cpu().requires_grad_()
    for leaf in x, twin:
        function(leaf).sin().sum().backward()
    assert_close(x.grad.cpu(), twin.grad, rtol=1e-4, atol=1e-4)


def test_autocast_and_the_default_device():
    with torch.device("cuda"), torch.autocast("cuda", torch.bfloat16), torch.autocast("cpu"):
        result = torch.nn.Linear(4, 3)(torch.ones(2, 4))
        with torch.autocast("cuda", enabled=False):
            assert (torch.ones(2, 2) @ torch.ones(2, 2)).dtype == torch.float32
    assert (result.device.type, result.dtype) == ("cuda", torch.bfloat16)


def test_other_threads_and_custom_operators(launch):
    @torch.library.custom_op("tests::twice", mutates_args=(), device_types="cuda")
    def twice(x: torch.Tensor) -> torch.Tensor:
        y = torch.zeros_like(x)
        launch("scale", 1, x, y, 2.0, len(x))
        return y

    results = []
    thread = threading.Thread(target=lambda: results.append(twice(torch.ones(2, device="cuda"))))
    thread.start()
    thread.join()
    assert repr(results[0]) == "tensor([2., 2.], device='cuda:0')"


def test_seeds_and_generators():
    def draw(**options):
        return torch.rand(4, device="cuda", **options).tolist()

    torch.manual_seed(1)
    on_the_cpu = torch.get_rng_state()
    first, state, second = draw(), torch.cuda.get_rng_state(), draw()
    assert first != second
    torch.cuda.set_rng_state(state)
    assert draw() == second
    assert draw(generator=torch.Generator("cuda").manual_seed(1)) == first
    masks = [F.dropout(torch.ones(64, device="cuda")) for _ in range(2)]
    assert not torch.equal(*masks)
    assert torch.equal(torch.get_rng_state(), on_the_cpu)
    with pytest.raises(RuntimeError, match="Expected a 'cuda' device type for generator"):
        draw(generator=torch.Generator())


def test_devices_may_not_be_mixed():
    x = cuda(3)
    assert_close(x * torch.tensor(2.0), x + x)
    assert_close(x[torch.tensor([1])], x[1:2])
    with pytest.raises(RuntimeError, match="Expected all tensors to be on the same device"):
        x + torch.ones(3)


def test_what_cannot_be_computed_is_named():
    x = cuda(1, 1, 8, 8, dtype=torch.float16)
    with pytest.raises(tilecheck.UnsupportedError, match="_scaled_dot_product_flash_attention"):
        torch.ops.aten._scaled_dot_product_flash_attention(x, x, x)
    with pytest.raises(tilecheck.UnsupportedError, match="not dense"):
        x.to_sparse()


def test_each_tensor_has_exact_bounds(launch, finds):
    before = torch.cuda.memory_allocated()
    x, y = cuda(5), cuda(6)
    assert torch.cuda.memory_allocated() - before == 44
    with finds("out-of-bounds"):
        launch("scale", 1, x.data_ptr(), y.data_ptr(), 1.0, 6)


def test_a_tensor_is_gone_once_it_is_freed(launch, finds):
    address, y = cuda(8).data_ptr(), cuda(8)
    with finds("use-after-free"):
        launch("scale", 1, address, y, 1.0, 8)


def test_a_trap_is_raised_once_and_tensors_outlive_it(launch):
    x = cuda(4)
    with pytest.raises(tilecheck.KernelError), tilecheck.simulate():
        launch("trap", 1)
        y = torch.empty(4, device="cuda")
        del x
        with pytest.raises(torch.AcceleratorError, match="CUDA error"):
            y.fill_(1)
    assert y.fill_(1).sum().item() == 4
