"""One batch's gradient, shared among the processes of `torchrun`, or else among a CPU's threads."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch import distributed as dist
from torch.nn import functional as F

from taps3d_core.runtime.device import default_device, threads_each

Losses = Callable[[slice], Tensor]  # from rows of a batch to their loss terms [rows, K], of which the first is trained


@contextmanager
def process_group() -> Iterator[None]:
    """Join the other processes, if `torchrun` started this one, and wait for them at the end."""
    if "WORLD_SIZE" not in os.environ:
        yield
        return
    if (device := default_device()).type == "cuda":
        torch.cuda.set_device(device)
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    yield
    dist.barrier()
    dist.destroy_process_group()


class _Weights(nn.Module):
    def __init__(self, weights: Sequence[nn.Parameter]) -> None:
        super().__init__()
        self.weights = nn.ParameterList(weights)

    def forward(self, losses: Losses, rows: slice) -> Tensor:
        return losses(rows)


class SharedBatch:
    """Every process draws the same batch from the same seed, and works on its own rows of it."""

    def __init__(self, weights: Sequence[nn.Parameter], batch: int, halves: bool = False) -> None:
        """With `halves`, a lone CPU works on two at once, which pays where much of the work runs on one core."""
        self.weights, self.batch, self._replica = list(weights), batch, None
        if dist.is_initialized():
            if batch < dist.get_world_size():
                raise ValueError(f"a batch of {batch} cannot be shared by {dist.get_world_size()} processes: raise it")
            self._replica = nn.parallel.DistributedDataParallel(_Weights(weights), find_unused_parameters=True)
        alone = min(2 if halves and self.weights[0].is_cpu else 1, batch)
        self._parts = dist.get_world_size() if self._replica else alone
        self._threads = max(torch.get_num_threads() // self._parts, 1)
        self._shares = [slice(n * batch // self._parts, (n + 1) * batch // self._parts) for n in range(self._parts)]
        self.own = self._shares[dist.get_rank()] if self._replica else slice(0, batch)  # this process's rows
        self._pool = ThreadPoolExecutor(min(self._parts, torch.get_num_threads()))

    def backward(self, losses: Losses) -> Tensor:
        """Give the weights the gradient of the batch's mean loss, and return all its terms [batch, K]."""
        for weight in self.weights:
            weight.grad = None
        if self._replica:
            terms = self._replica(losses, own := self.own)
            (terms[:, 0].sum() * self._parts / self.batch).backward()  # the processes' gradients are averaged
            dist.all_reduce(terms := F.pad(terms.detach(), (0, 0, own.start, self.batch - own.stop)))
            return terms

        if self._parts == 1:
            (terms := losses(self.own))[:, 0].mean().backward()
            return terms.detach()

        def work(rows: slice) -> tuple[Tensor, Sequence[Tensor]]:
            terms = losses(rows)
            loss = terms[:, 0].sum() / self.batch
            return terms.detach(), torch.autograd.grad(loss, self.weights, materialize_grads=True)

        with threads_each(self._threads):
            found, gradients = zip(*self._pool.map(work, self._shares), strict=True)
        for weight, first, second in zip(self.weights, *gradients, strict=True):
            weight.grad = first.contiguous().add_(second)
        return torch.cat(found)
