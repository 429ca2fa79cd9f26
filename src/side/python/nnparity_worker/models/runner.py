"""Runs a model of transformers: as the reference in plain passes, and as a subject with its cache."""

import contextlib
import inspect
import re
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..faults import UNSUPPORTED, Fault, code_under_test
from ..instance import Instance
from .library import PLAIN_CODE, auto_class, new_model, no_initial_values, transformers
from .planting import Mistake, Planter


class ModelInstance(Instance):
    resets_itself = True

    def __init__(self, build: dict[str, Any]) -> None:
        super().__init__(build, {}, {}, {})

    def make(self, build: dict[str, Any]) -> Any:
        self.widens = build["exact"]
        folder, task = (build["args"]["values"][name] for name in ("checkpoint", "task"))
        with self.running(build["seed"]), code_under_test():
            config = transformers().AutoConfig.from_pretrained(folder)
            if build["exact"] and build["state"]:
                with no_initial_values():
                    model = new_model(config, task, self.dtype)
            else:
                load = auto_class(config, task).from_pretrained
                model = load(folder, config=config, dtype=self.dtype, **PLAIN_CODE)
        return Runner(model, task, keeps_cache=True), model

    def arguments(self, values: dict[str, Any], positional: int) -> tuple[list[Any], dict[str, Any]]:
        return [], values

    def reload(self, state: dict[str, Tensor]) -> None:
        self.target = Runner(self.module, self.target.task, keeps_cache=True)
        super().reload(state)

    def load(self, state: dict[str, Tensor]) -> list[str]:
        # A quantised port may round a tied table in two ways, one for each use.
        head, own = self.target.model.get_output_embeddings(), self.state() if state else {}
        given = {
            state[name].data_ptr() for name in own if head and name in state and own[name] is head.weight
        }
        if len(given) > 1:
            head.weight = torch.nn.Parameter(head.weight.detach())
        return super().load(state)


class Runner:
    def __init__(self, model: Any, task: str, keeps_cache: bool) -> None:
        self.model, self.task = model, task
        self.keeps_cache = keeps_cache and task not in ("encoder", "image")
        self.parameters = inspect.signature(model.forward).parameters
        self.cache_name = next(
            (name for name in ("cache", "cache_params", "state") if name in self.parameters),
            "past_key_values",
        )
        self.new_tokens = "input_ids" if task in ("causal_lm", "encoder") else "decoder_input_ids"
        kinds = getattr(model.config, "layer_types", None) or []
        self.is_recurrent = any(re.search("linear|mamba|conv|hybrid", kind) for kind in kinds)
        self.planter = Planter(model, task)
        self.cache: Any = None
        self.seen = 0

    def __call__(self, *, alone: bool = False, mistakes: Sequence[Mistake] = (), **inputs: Any) -> Tensor:
        """A call that stands `alone` is a plain pass, which has no part in the cache."""
        if alone or not self.keeps_cache:
            return self.output(self.run(inputs, mistakes, seen=0))
        count = inputs[self.new_tokens].size(1)
        if not (self.is_recurrent and self.seen and count > 1):
            return self.run_cached(inputs, mistakes)
        # transformers goes on from a recurrent state only one token at a time.
        outputs = []
        for i in range(count):
            single = inputs | {self.new_tokens: inputs[self.new_tokens][:, i : i + 1]}
            if "attention_mask" in inputs:
                single["attention_mask"] = inputs["attention_mask"][:, : self.seen + 1]
            outputs.append(self.run_cached(single, mistakes))
        return torch.cat(outputs, 1)

    def run_cached(self, inputs: dict[str, Any], mistakes: Sequence[Mistake]) -> Tensor:
        if self.seen and self.cache is None:
            raise Fault(UNSUPPORTED, "this model keeps no cache")
        cache = self.planter.cache(self.cache, mistakes)
        result = self.run(inputs | {self.cache_name: cache, "use_cache": True}, mistakes, self.seen)
        self.cache = result.get(self.cache_name)
        self.seen += inputs[self.new_tokens].size(1)
        return self.output(result)

    def run(self, inputs: dict[str, Any], mistakes: Sequence[Mistake], seen: int) -> Any:
        count = inputs[self.new_tokens].size(1) if self.new_tokens in inputs else 0
        if "use_cache" in self.parameters:
            inputs = {"use_cache": False} | inputs
        inputs = {name: item for name, item in inputs.items() if not self.planter.drops(name, mistakes)}
        if self.task == "causal_lm" and (mask := inputs.get("attention_mask")) is not None:
            if "position_ids" in self.parameters:
                inputs["position_ids"] = (mask.cumsum(1) - 1).clamp(min=0)[:, -count:]
            elif self.is_recurrent:
                inputs["attention_mask"] = mask[:, -count:]
        with contextlib.ExitStack() as hooks:
            return self.planter.planted(mistakes, inputs, range(seen, seen + count), hooks)(**inputs)

    def output(self, result: Any) -> Tensor:
        output: Tensor = result["logits" if "logits" in result else "last_hidden_state"]
        return output


def features_shape(config: Any, task: str) -> list[int]:
    """Of one sample of sound or one image."""
    if task == "speech":
        return [config.num_mel_bins, 2 * config.max_source_positions]
    if task != "image":
        return []
    size = getattr(getattr(config, "vision_config", config), "image_size", None) or 32
    return [getattr(config, "num_channels", 3), *(size if isinstance(size, list | tuple) else (size, size))]


def example_call(config: Any, task: str) -> dict[str, Any]:
    tokens, features = torch.full((1, 3), 5), torch.ones(1, *features_shape(config, task))
    calls: dict[str, dict[str, Any]] = {
        "seq2seq": {"input_ids": tokens, "decoder_input_ids": tokens},
        "speech": {"input_features": features, "decoder_input_ids": tokens},
        "image": {"pixel_values": features},
    }
    return calls.get(task, {"input_ids": tokens})
