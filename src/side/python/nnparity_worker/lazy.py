"""Gives state to tensors that have no shape until their module's first call."""

import functools
from collections.abc import Callable

from torch import Tensor, nn

from .compiled import plain_modules
from .faults import own_code


class LazyTensors:
    """Lets each module initialise itself as usual, since that also sets options such as `in_features`."""

    def __init__(self, root: nn.Module, adopt: Callable[[str, Tensor, Tensor], None]) -> None:
        self.adopt = adopt
        # All three are by name.
        self.waiting: dict[str, Tensor] = {}
        self.given: dict[str, Tensor] = {}
        self.first_values: dict[str, Tensor] = {}
        for path, module in plain_modules(root):
            own = [*module.named_parameters(path, recurse=False), *module.named_buffers(path, recurse=False)]
            if lazy := {name: tensor for name, tensor in own if nn.parameter.is_lazy(tensor)}:
                self.waiting |= lazy
                module.register_forward_pre_hook(functools.partial(self.after_initialisation, list(lazy)))

    @own_code()
    def after_initialisation(self, names: list[str], *_: object) -> None:
        for name in [name for name in names if name in self.waiting]:
            tensor = self.waiting[name]
            if name in self.given:
                if isinstance(tensor, nn.UninitializedParameter | nn.UninitializedBuffer):
                    tensor.materialize(self.given[name].shape)
                self.adopt(name, tensor, self.given.pop(name))
            elif nn.parameter.is_lazy(tensor):
                continue  # The module does it in `forward`.
            else:
                self.first_values[name] = tensor.detach().clone()
            del self.waiting[name]

    def initial_state(self) -> dict[str, Tensor]:
        """What the calls so far have initialised, as it was before they changed it."""
        late = {name: tensor for name, tensor in self.waiting.items() if not nn.parameter.is_lazy(tensor)}
        return self.first_values | late

    def shown(self, name: str) -> Tensor:
        """What a tensor that is still waiting will hold."""
        given = self.given[name].detach().to(self.waiting[name].dtype)
        return nn.Parameter(given) if self.waiting[name].requires_grad else given
