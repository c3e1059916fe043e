"""The one trainer. A job brings a `Task`; this brings the schedule, validation, checkpoints and several processes."""

import json
import math
import time
from dataclasses import asdict
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from answerpick.candidates import Ints
from answerpick.errors import InputError, ModelError
from answerpick.neural.history import Check, History
from answerpick.neural.presets import Recipe
from answerpick.neural.team import Team
from answerpick.progress import Progress
from answerpick.runtime.manifest import Manifest

_WARM_UP = 0.03
_FEWEST_CHECKS = 5
_TICKS = 1_000


class Task(Protocol):
    """`size` training items. `identity` changes with the data, so that a checkpoint cannot resume on other data."""

    size: int
    identity: str

    def loss(self, items: Ints, random: np.random.Generator) -> Tensor: ...

    def validate(self) -> float:
        """Higher is better."""

    def export(self, folder: Path) -> Manifest: ...


class Trainer:
    """A step's batch and random draws follow from the seed and the step's number alone, so a run resumes exactly."""

    def __init__(self, network: nn.Module, task: Task, recipe: Recipe, checkpoint: Path, team: Team) -> None:
        self._network, self._task, self._recipe, self._file, self._team = network, task, recipe, checkpoint, team
        self._parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self._optimiser = (
            torch.optim.AdamW(self._parameters, recipe.rate, weight_decay=recipe.decay, fused=True)
            if recipe.optimiser == "adam"
            else torch.optim.SGD(self._parameters, recipe.rate, weight_decay=recipe.decay)
        )
        self._history = History()
        self._best: dict[str, Tensor] = {}
        self._identity = json.dumps([asdict(recipe), task.identity, team.size])

    def run(self, progress: Progress) -> History:
        """Train until the epochs, the minutes or the patience run out, and leave the network at its best."""
        recipe, history = self._recipe, self._history
        if self._file.exists():
            self._load()
        per_epoch = math.ceil(self._task.size / (recipe.batch * self._team.size))
        steps = per_epoch * recipe.epochs
        step, spent = (history.checks[-1].step, history.checks[-1].seconds) if history.checks else (0, 0.0)
        started, losses = time.monotonic() - spent, []

        def done() -> float:
            timed = (time.monotonic() - started) / (recipe.minutes * 60) if recipe.minutes else 0.0
            return self._team.leaders(max(step / steps, timed))

        share = checked = done()
        while not history.finished:
            epoch, place = divmod(step, per_epoch)
            order = np.random.default_rng([recipe.seed, epoch]).permutation(self._task.size)
            pace = min((share + 1 / steps) / _WARM_UP, 1) * max(1 - share, 0)
            losses.append(self._step(step, np.array_split(order, per_epoch)[place], pace))
            step += 1
            share = done()
            if share >= 1 or step % per_epoch == 0 or int(share * _FEWEST_CHECKS) > int(checked * _FEWEST_CHECKS):
                score = self._team.leaders(self._task.validate() if self._team.is_leader else 0.0)
                self._record(Check(step, time.monotonic() - started, sum(losses) / len(losses), score), share >= 1)
                losses, checked = [], share
            progress("Training", _TICKS if history.finished else min(int(share * _TICKS), _TICKS - 1), _TICKS)
        self._network.load_state_dict(self._best)
        return history

    def _step(self, step: int, batch: Ints, pace: float) -> float:
        team = self._team
        random = np.random.default_rng([self._recipe.seed, step, team.rank, 1])
        torch.manual_seed(int(random.integers(2**62)))
        self._network.train()
        self._optimiser.zero_grad()
        loss = self._task.loss(np.resize(batch, max(len(batch), team.size))[team.rank :: team.size], random)
        loss.backward()  # type: ignore[no-untyped-call]
        gradients = [parameter.grad for parameter in self._parameters if parameter.grad is not None]
        team.average([value := loss.detach(), *gradients])
        if not (value + nn.utils.clip_grad_norm_(self._parameters, 5.0)).isfinite():
            kept = (
                f"The last good checkpoint is {self._file}." if self._history.checks else "No checkpoint was due yet."
            )
            raise ModelError(
                f"The loss stopped being a number at step {step + 1}. Train again with a lower rate. {kept}"
            )
        for group in self._optimiser.param_groups:
            group["lr"] = self._recipe.rate * pace
        self._optimiser.step()
        return float(value)

    def _record(self, check: Check, out_of_time: bool) -> None:
        history, state = self._history, self._network.state_dict()
        if not all(value.isfinite().all() for value in state.values()):
            raise ModelError(f"The weights stopped being numbers by step {check.step}. Train again with a lower rate.")
        history.checks.append(check)
        if history.best is check:
            self._best = {name: value.detach().cpu().clone() for name, value in state.items()}
        waited = len(history.checks) - 1 - history.checks.index(history.best)
        history.finished = out_of_time or 0 < self._recipe.patience <= waited
        if self._team.is_leader:
            tensors = {f"best/{name}": value for name, value in self._best.items()}
            if not history.finished:
                tensors |= {f"now/{name}": value for name, value in state.items()}
                moments = self._optimiser.state_dict()["state"]
                tensors |= {f"{place}/{name}": value for place in moments for name, value in moments[place].items()}
            self._file.parent.mkdir(parents=True, exist_ok=True)
            scratch = self._file.with_suffix(".part")
            metadata = {"identity": self._identity, "history": json.dumps(asdict(history))}
            save_file({name: value.contiguous().cpu() for name, value in tensors.items()}, scratch, metadata)
            scratch.replace(self._file)

    def _load(self) -> None:
        try:
            with safe_open(self._file, "pt") as file:
                metadata = file.metadata()
            tensors = load_file(self._file)
        except SafetensorError as error:
            raise ModelError(f"{self._file} is damaged. Train anew in another folder.") from error
        if metadata["identity"] != self._identity:
            raise InputError(f"{self._file} is of other options, data or processes. Resume with the same ones.")
        saved = json.loads(metadata["history"])
        self._history.checks, self._history.finished = [Check(**check) for check in saved["checks"]], saved["finished"]
        parts: dict[str, dict[str, Tensor]] = {}
        for key, value in tensors.items():
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = value.clone()
        self._best = parts.pop("best")
        if not self._history.finished:
            self._network.load_state_dict(parts.pop("now"))
            moments = {int(place): state for place, state in parts.items()}
            self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})
