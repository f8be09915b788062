"""What test suites for a GPU commonly do, beyond operators. It knows nothing of tilecheck."""

import io
import threading

import pytest
import torch
import triton
import triton.language as tl
from torch.testing import assert_close

DEVICE = triton.runtime.driver.active.get_active_torch_device()

# Whichever thread first imports Inductor, the others compile too.
importer = threading.Thread(target=__import__, args=["torch._inductor.config"])
importer.start()
importer.join()


@triton.jit
def square_kernel(x, y, count, BLOCK: tl.constexpr):
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + places, places < count)
    tl.store(y + places, values * values, places < count)


def square(x):
    y = torch.empty_like(x)
    square_kernel[(triton.cdiv(x.numel(), 128),)](x, y, x.numel(), 128)
    return y


class Square(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return square(x)

    @staticmethod
    def backward(ctx, gradient):
        (x,) = ctx.saved_tensors
        return gradient * 2 * square(x) / x


def test_the_device():
    assert DEVICE.type == "cuda"
    assert (torch.cuda.device_count(), torch.cuda.get_device_capability()) == (1, (9, 0))
    assert torch.cuda.is_bf16_supported()
    torch.cuda.set_device(0)
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    torch.cuda.set_per_process_memory_fraction(1.0)
    with torch.cuda.nvtx.range("allocating"):
        torch.empty(1 << 20, device=DEVICE)
    assert torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated() == 4 << 20
    with pytest.raises(torch.OutOfMemoryError):
        torch.empty(torch.cuda.mem_get_info()[1] + 1, dtype=torch.uint8, device=DEVICE)


def test_gradcheck():
    x = torch.rand(5, dtype=torch.float64, device=DEVICE).add(1).requires_grad_()
    assert torch.autograd.gradcheck(Square.apply, x)


@pytest.mark.parametrize("fused", [False, True])
def test_training(fused):
    model = torch.nn.Linear(4, 4).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.05, fused=fused)
    scaler, losses = torch.amp.GradScaler(init_scale=4), []
    for (x,) in torch.utils.data.DataLoader([(torch.ones(4),)] * 4, pin_memory=True):
        with torch.autocast("cuda"):
            loss = Square.apply(model(x.to(DEVICE, non_blocking=True))).sum()
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        scaler.step(optimizer)
        scaler.update()
        losses.append(loss.item())
    assert losses[1] < losses[0]


def test_benchmarks():
    x = torch.randn(256, device=DEVICE)
    assert triton.testing.do_bench(lambda: square(x)) > 0
    assert triton.testing.do_bench(lambda: x + x, warmup=1, rep=2) > 0
    assert triton.testing.do_bench_cudagraph(lambda: square(x + 1), rep=1) > 0


def test_graphed_callables():
    x = torch.rand(6, device=DEVICE).add(1).requires_grad_()
    graphed = torch.cuda.make_graphed_callables(lambda x: Square.apply(x + 1), (x,))
    for _ in range(2):
        y = torch.rand(6, device=DEVICE, requires_grad=True)
        graphed(y).sum().backward()
        assert_close(y.grad, 2 * (y + 1))


def test_saving_and_exchanging():
    x, file = torch.randn(3, 4, device=DEVICE), io.BytesIO()
    torch.save(x.t(), file)
    file.seek(0)
    assert_close(torch.load(file), torch.from_dlpack(x).t())


def test_function_transforms():
    x = torch.randn(3, 4, device=DEVICE)
    assert_close(torch.vmap(torch.func.grad(lambda row: row.sin().sum()))(x), x.cos())


def test_opcheck():
    operator = torch.library.custom_op(
        "everyday::square", square, mutates_args=(), schema="(Tensor x) -> Tensor"
    )
    operator.register_fake(torch.empty_like)
    results = torch.library.opcheck(operator, (torch.randn(4, device=DEVICE),))
    assert set(results.values()) == {"SUCCESS"}


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_compile(mode):
    def function(x):
        return (square(x) @ x.t()).softmax(-1)

    compiled = torch.compile(function, mode=mode)
    for _ in range(3):
        x = torch.randn(8, 16, device=DEVICE)
        assert_close(compiled(x), function(x))


def test_profiler():
    with torch.profiler.profile() as profile:
        square(torch.ones(4, device=DEVICE) + 1)
    assert "aten::add" in profile.key_averages().table()
