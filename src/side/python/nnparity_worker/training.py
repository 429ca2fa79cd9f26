"""PyTorch's optimisers and schedules as modules, and its clipping as functions of the gradients."""

import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from .faults import code_under_test
from .instance import Instance

OPTIMIZERS = ("SGD", "Adam", "AdamW", "RMSprop", "Adagrad", "Adadelta", "Adamax", "NAdam", "RAdam")
SCHEDULES = (
    *("StepLR", "MultiStepLR", "ExponentialLR", "LinearLR", "PolynomialLR"),
    *("CosineAnnealingLR", "CosineAnnealingWarmRestarts", "OneCycleLR"),
)


class Optimizer(nn.Module):
    """A call is one step. Until the first, or until state is loaded, the parameter has no shape."""

    def __init__(self, name: str, options: dict[str, Any]) -> None:
        super().__init__()
        self.name, self.options = name, options
        self.make(torch.zeros(1))  # Checks the options.
        self.optimizer: Any = None

    def make(self, parameter: Tensor) -> Any:
        return getattr(torch.optim, self.name)([parameter], **self.options)

    def load(self, state: dict[str, Tensor]) -> None:
        own = {name: tensor.detach().clone() for name, tensor in state.items()}
        self.param = nn.Parameter(own.pop("param"))
        self.optimizer = self.make(self.param)
        self.optimizer.state[self.param].update(own)

    def held(self) -> dict[str, Tensor]:
        if self.optimizer is None:
            return {}
        kept = self.optimizer.state[self.param].items()
        return {"param": self.param} | {name: item for name, item in kept if isinstance(item, Tensor)}

    def forward(self, grad: Tensor) -> Tensor:
        if self.optimizer is None:
            self.load({"param": torch.zeros_like(grad)})
        self.param.grad = grad.detach().clone()
        self.optimizer.step()
        self.param.grad = None
        return self.param.detach().clone()


class Schedule(nn.Module):
    """A call gives the rate of the next step."""

    def __init__(self, name: str, options: dict[str, Any]) -> None:
        super().__init__()
        options = dict(options)
        # One cycle has rates of its own, and ignores the optimiser's.
        rate = {"lr": options.pop("lr")} if "lr" in options else {}
        self.optimizer = torch.optim.SGD([torch.zeros(1)], **rate)
        self.last_epoch = options.pop("last_epoch", -1)
        if self.last_epoch < -1:
            raise ValueError("`last_epoch` must be -1 or more")
        self.scheduler = getattr(torch.optim.lr_scheduler, name)(self.optimizer, **options)
        self.has_momentum, self.was_called = name == "OneCycleLR", False

    def load(self, state: dict[str, Tensor]) -> None:
        self.last_epoch = int(state["last_epoch"])

    def held(self) -> dict[str, Tensor]:
        if not self.was_called:
            return {}
        momentum = torch.tensor(self.optimizer.param_groups[0]["momentum"], dtype=torch.float64)
        return {"last_epoch": torch.tensor(self.last_epoch)} | (
            {"momentum": momentum} if self.has_momentum else {}
        )

    def forward(self) -> float:
        self.last_epoch, self.was_called = self.last_epoch + 1, True
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # It misses the optimiser's steps.
            while self.scheduler.last_epoch < self.last_epoch:
                self.scheduler.step()
        return float(self.optimizer.param_groups[0]["lr"])


MODULES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(OPTIMIZERS, Optimizer),
    **dict.fromkeys(SCHEDULES, Schedule),
}


class TrainingInstance(Instance):
    """Its state is no `state_dict`, since most of that arises in the first call."""

    def make(self, build: dict[str, Any]) -> tuple[Any, nn.Module]:
        with self.running(), code_under_test():
            module = MODULES[build["name"]](build["name"], build["args"]["values"])
        return module, module

    def state(self) -> dict[str, Tensor]:
        return dict(self.target.held())

    def load(self, state: dict[str, Tensor]) -> list[str]:
        # For the exact run, state comes in the case's type.
        widened = {name: item.to(self.dtype) for name, item in state.items() if item.dtype == self.case_dtype}
        if state:
            with self.running():
                self.target.load(state | widened)
        return []


def clipping(name: str) -> Callable[..., Any]:
    def clip(parameters: Tensor | list[Tensor], *args: object, **kwargs: object) -> Any:
        holders = []
        for gradient in [parameters] if isinstance(parameters, Tensor) else parameters:
            holders.append(torch.empty_like(gradient))
            holders[-1].grad = gradient.detach()
        return getattr(nn.utils, name)(holders, *args, **kwargs)

    return clip


FUNCTIONS = {name: clipping(name) for name in ("clip_grad_norm_", "clip_grad_value_")}
