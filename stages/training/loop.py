"""The one training loop."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random
from typing import Any, Generic, TypeVar

import torch

from cascade.errors import CascadeError
from cascade.interface.progress import progress_bar
from cascade.models.devices import torch_device

from ..runtime.batches import batch_by_size
from . import checkpoints
from .budget import Budget
from .checkpoints import State

log = logging.getLogger(__name__)

E = TypeVar("E")

CHECKPOINT_SECONDS = 120
_WARM_UP = 0.06  # of the schedule
_CHECKS = 10  # looks at the development data, at most
_PATIENCE = 3
_DEVELOPMENT_BATCHES = 24


@dataclass(frozen=True, kw_only=True)
class Task(Generic[E]):
    """What to learn."""

    model: Any  # a PyTorch module; parameters that need no gradient stay as they are
    examples: Callable[[Random], Sequence[E]]  # those of one epoch, which may be noised or cut anew each time
    development: Sequence[E]
    size: Callable[[E], int]  # in tokens or frames
    loss: Callable[[Sequence[E]], tuple[Any, int]]  # a batch's summed loss, and the number of things summed
    batch_size: int  # in the unit of `size`, with padding
    rate: float
    epochs: int
    least_steps: int = 1  # in an epoch: with a small corpus in one batch, the epochs would end before much is learnt
    shape: Callable[[E], int] = lambda _: 0  # among examples of one size, those of one shape share a batch
    rates: tuple[tuple[str, float], ...] = ()  # other learning rates, by the start of a parameter's name


def fit(task: Task[E], budget: Budget) -> State:
    """Train until the epochs or the time run out, or development loss stops falling, and keep the best weights.

    The same seed gives the same model on the same machine, unless time is what stops it.
    """
    loop = _Loop(task, budget)
    state = loop.run()
    task.model.cpu().eval()
    summary = "%s: %d steps into epoch %d; development loss %.3f, from %.3f"
    log.info(summary, budget.name.capitalize(), state.steps, state.epoch + 1, state.best, state.first)
    return state


def seed_torch(budget: Budget) -> None:
    """Call it before making layers that start at random."""
    torch.manual_seed(budget.seed)
    torch.set_num_threads(budget.context.threads)


def _has_bf16(device: str) -> bool:
    """Whether the hardware has it; emulation is slower than full precision."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    if torch.backends.cpu.get_cpu_capability() != "AVX512":  # ATEN_CPU_CAPABILITY may have turned it off
        return False
    return bool(torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


class _Loop(Generic[E]):
    def __init__(self, task: Task[E], budget: Budget) -> None:
        seed_torch(budget)
        self.task, self.budget, self.device = task, budget, torch_device(budget.device)
        torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for each shape of batch, and ours all differ
        self.precision = torch.autocast(self.device, torch.bfloat16, enabled=_has_bf16(self.device))
        self.weights = {k: v for k, v in task.model.to(self.device).named_parameters() if v.requires_grad}
        groups: dict[float, list[Any]] = {}
        for name, weight in self.weights.items():
            rate = next((rate for start, rate in task.rates if name.startswith(start)), task.rate)
            groups.setdefault(rate, []).append(weight)
        self.optimiser = torch.optim.AdamW(
            [{"params": group, "peak": rate} for rate, group in groups.items()],
            betas=(0.9, 0.98),
            weight_decay=0.0,
            fused=True,
        )
        sample = Random(budget.seed).sample(list(task.development), len(task.development))
        room = _DEVELOPMENT_BATCHES * task.batch_size
        sample = sample[: 1 + sum(total < room for total in accumulate(map(task.size, sample)))]
        self.development = batch_by_size(sample, task.size, task.batch_size)
        self.development_size = sum(map(task.size, sample))
        self.check_seconds = 0.0
        self.best: dict[str, Any] = {}
        self.path = budget.context.scratch / f"{budget.name}.safetensors"
        self.state = checkpoints.restore(self.path, self.weights, self.best, self.optimiser) or State()

    def run(self) -> State:
        state = self.state
        budget = self.budget.part(1 - state.progress)
        if state.first is None:
            self._check()
        started = saved = time.monotonic()
        with progress_bar(budget.name, 100, "%") as bar:
            for done, (batch, planned) in enumerate(self._batches()):
                affordable = float(planned)
                if done >= 3 or not budget.seconds_left:  # the first steps are slow, and say little about the pace
                    pace = (time.monotonic() - started) / max(1, done)
                    affordable = (budget.seconds_left - self.check_seconds) / max(pace, 1e-6)
                self._step(batch, max(1.0, min(planned, affordable)))
                # A check waits for three times its size in training, which keeps checks to a tenth of the time.
                due = state.progress - state.checked >= 1 / _CHECKS and state.unchecked >= 3 * self.development_size
                if due or state.progress >= 1:
                    self._check()
                bar.update(int(100 * state.progress) - bar.n)
                if time.monotonic() - saved >= CHECKPOINT_SECONDS:
                    checkpoints.save(self.path, state, self.weights, self.best, self.optimiser)
                    saved = time.monotonic()
        for name, weight in self.best.items():
            self.weights[name].data.copy_(weight)
        if self.path.exists():  # so that a stage killed during its next model does not redo this one
            self.optimiser.state.clear()
            checkpoints.save(self.path, state, self.weights, {}, self.optimiser)
        return state

    def _batches(self) -> Iterator[tuple[list[E], int]]:
        """Each batch, with the number of steps planned from it on."""
        state, task = self.state, self.task
        while state.progress < 1:
            random = Random(f"{self.budget.seed} {state.epoch}")
            examples = list(task.examples(random))
            if not examples:
                raise CascadeError("there is nothing to train on")
            random.shuffle(examples)
            largest = task.batch_size
            if task.least_steps > 1:
                largest = min(largest, sum(map(task.size, examples)) // task.least_steps)
            batches = batch_by_size(sorted(examples, key=task.shape), task.size, largest)
            random.shuffle(batches)
            while state.batch < len(batches):
                yield batches[state.batch], (task.epochs - state.epoch) * len(batches) - state.batch
                if state.progress >= 1:
                    return
            state.epoch, state.batch = state.epoch + 1, 0

    def _step(self, batch: list[E], steps_left: float) -> None:
        state = self.state
        stride = (1 - state.progress) / steps_left
        middle = state.progress + stride / 2
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * min(middle / _WARM_UP, (1 - middle) / (1 - _WARM_UP))
        torch.manual_seed((self.budget.seed << 32) + state.steps)  # a resumed run draws what an unbroken one would
        self.task.model.train()
        with self.precision:
            loss, count = self.task.loss(batch)
        (loss / max(1, count)).backward()
        if torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0).isfinite():
            self.optimiser.step()
        self.optimiser.zero_grad()
        state.progress = 1.0 if steps_left <= 1 else state.progress + stride
        state.steps, state.batch = state.steps + 1, state.batch + 1
        state.unchecked += sum(map(self.task.size, batch))

    def _check(self) -> None:
        state, started = self.state, time.monotonic()
        self.task.model.eval()
        with torch.no_grad(), self.precision:
            results = [self.task.loss(batch) for batch in self.development]
        loss = sum(float(loss) for loss, _ in results) / max(1, sum(count for _, count in results))
        log.debug("%s: development loss %.4f after %d steps", self.budget.name, loss, state.steps)
        if state.first is None:
            state.first = loss
        if loss <= state.best:
            state.best, state.stale = loss, 0
            self.best = {name: weight.detach().to("cpu", copy=True) for name, weight in self.weights.items()}
        else:
            state.stale += 1
        # While the rate is high the loss may stand still, and yet fall once the rate does.
        if state.stale >= _PATIENCE and state.progress > 0.5:
            state.progress = 1.0
        state.checked, state.unchecked = state.progress, 0
        self.check_seconds = time.monotonic() - started
