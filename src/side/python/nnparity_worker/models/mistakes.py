"""The mistakes that a port of a model may make with its config, masks and positions, the likeliest first.

Those that are made with weights alone serve any model, and are in `src/experiments/weights.rs`.
"""

import contextlib
import functools
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

import torch
from torch import nn

from .library import Options, config_of, new_model, no_initial_values
from .planting import Mistake, TanhGelu, is_router, kind_of
from .runner import Runner, example_call
from .sizes import FIXED, is_count, role_of

# Options that say nothing about a forward pass in evaluation.
IDLE = r".*(drop|init|_token_id|_coef|jitter|flash|layerscale|time_step_|mask_).*|output_.*|use_cache|_.*"
IDLE += r"|return_dict|chunk_size_feed_forward|is_(encoder_)?decoder|tie_word_embeddings|pretraining_tp"
ACTIVATIONS = ["silu", "gelu", "gelu_pytorch_tanh", "relu", "quick_gelu"]
SAME_ACTIVATION = {"swish": "silu", "gelu_new": "gelu_pytorch_tanh", "gelu_fast": "gelu_pytorch_tanh"}
# What ports write in place of reading an option.
USUAL_VALUES = {"eps": [1e-5, 1e-6, 1e-12, 1e-8], "theta": [1e4, 1e5, 5e5, 1e6]}
NO_WINDOW = 10**6

Experiment = dict[str, Any]


def mistake(kind: str, name: str = "", value: Any = None, later: bool = False) -> Mistake:
    return {"kind": kind, "name": name, "value": value, "later": later}


def experiment(words: str, kind: str, name: str = "", value: Any = None, **how: bool) -> Experiment:
    """A value that is `fitted` is the right one. With `cached`, the reference is called as a port is."""
    return combined(words, [mistake(kind, name, value, how.pop("later", False))], **how)


def combined(words: str, mistakes: list[Mistake], fitted: bool = False, cached: bool = False) -> Experiment:
    is_cached = cached or any(one["later"] for one in mistakes)
    return {"words": words, "mistakes": mistakes, "fitted": fitted, "cached": is_cached}


@functools.lru_cache(maxsize=16)
def describe_mistakes(config: str, task: str) -> dict[str, Any]:
    loaded = config_of(json.loads(config))
    with options_read(type(loaded)) as read, no_initial_values(), torch.no_grad():
        model = new_model(loaded, task, torch.float32)
        for weight in model.parameters():
            weight.data = weight.new_zeros(()).expand(weight.shape)
        with (gelus := TanhGelu()):
            Runner(model, task, keeps_cache=False)(**example_call(loaded, task))
    options = {name: value for name, value in loaded.to_dict().items() if name in read}
    width, heads = getattr(loaded, "hidden_size", 0), getattr(loaded, "num_attention_heads", 0)
    head_size = getattr(loaded, "head_dim", None) or width // max(heads, 1)
    sizes = {
        "the head size": head_size,
        "the width over the heads": width // max(heads, 1),
        "the width": width,
    }
    of_options = list(with_options(options, type(loaded)().to_dict(), sizes))
    experiments = [*of_options, *with_calls(model, task), *with_outputs(model, width)]
    # Those that are modules come from an option, which is tried already.
    if gelus.count > sum("GELU" in type(module).__name__ for module in model.modules()):
        experiments.append(experiment("every GELU has the tanh form, where the reference's is exact", "gelu"))
    if task == "causal_lm":
        experiments += [
            *only_when_cached(of_options),
            *with_window(json.loads(config).get("sliding_window"), loaded),
        ]
    return {
        "experiments": experiments,
        "head_size": head_size,
        "width": width,
        "options": other_values(of_options),
    }


@contextlib.contextmanager
def options_read(config_class: Any) -> Iterator[set[str]]:
    read: set[str] = set()
    own, inherited = vars(config_class).get("__getattribute__"), config_class.__getattribute__

    def noting(config: object, name: str) -> Any:
        read.add(config_class.attribute_map.get(name, name))
        return inherited(config, name)

    config_class.__getattribute__ = noting
    try:
        yield read
    finally:
        config_class.__getattribute__ = own or inherited


def flattened(options: Options, prefix: str = "") -> Options:
    flat: Options = {}
    for name, value in options.items():
        flat |= (
            flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + str(name): value}
        )
    return flat


def with_options(options: Options, defaults: Options, sizes: dict[str, int]) -> Iterator[Experiment]:
    options, defaults = flattened(options), flattened(defaults)
    # A scaling that is ignored as a whole comes before each of its numbers.
    for path, value in sorted(options.items(), key=lambda option: not option[0].endswith("rope_type")):
        name = path.rpartition(".")[2]
        if name == "rope_type" and value in ("yarn", "longrope"):
            words = f"the factor that `rope_scaling` ({value}) puts on attention is left out"
            yield experiment(words, "option", path.replace("rope_type", "attention_factor"), 1.0)
        if re.fullmatch(IDLE, name) or "label" in path or value is None:
            continue
        is_scaling = path.startswith("rope_parameters.") and name not in (
            "rope_theta",
            "partial_rotary_factor",
        )
        shown = "`" + path.replace("rope_parameters.", "rope_scaling." if is_scaling else "") + "`"
        siblings = [item for other, item in options.items() if other.endswith(f".{name}")]
        tried = [value]
        for words, other in other_readings(name, value, defaults.get(path), siblings, sizes):
            if other not in tried or isinstance(other, bool):
                tried.append(other)
                yield experiment(words.replace("NAME", shown), "option", path, other)
        if isinstance(value, float) or (is_count(value) and re.search("scal|factor|multipl|theta", name)):
            yield experiment(
                f"{shown} is taken as {{}}, not {value}", "option", path, float(value), fitted=True
            )


def other_readings(
    name: str, value: Any, default: Any, siblings: list[Any], sizes: dict[str, int]
) -> Iterator[tuple[str, Any]]:
    """Each with its words, in which NAME stands for the option."""
    role = role_of(name)
    if isinstance(value, bool):
        yield f"NAME is taken as {str(not value).lower()}", not value
    elif name == "rope_type" and value != "default":
        yield f"`rope_scaling` ({value}) is ignored", "default"
    elif name == "layer_types" and set(value) == {"full_attention", "sliding_attention"}:
        yield (
            "`sliding_window` applies in every layer, whatever NAME says",
            ["sliding_attention"] * len(value),
        )
        yield "the kinds in NAME are shifted by one layer", value[1:] + value[:1]
    elif isinstance(value, str) and re.search(r"act(ivation)?(_fn|_function)?$", name):
        for function in ACTIVATIONS:
            if function != SAME_ACTIVATION.get(value, value):
                yield f"the activation is {function}, where NAME says {value}", function
    elif is_count(value) and (role == "window" or name == "local_attention"):
        step = 2 if name == "local_attention" else 1
        yield "NAME is ignored", NO_WINDOW
        yield "NAME is one too wide", value + step
        yield "NAME is one too narrow", value - step
        yield "NAME is taken twice as wide", 2 * value
    elif is_count(value) and (
        role in (None, "trained_length") or (role in FIXED and re.search("top|per_|distance", name))
    ):
        yield from ((f"NAME is replaced by {size}", count) for size, count in sizes.items() if "scal" in name)
        if is_count(default):
            yield f"NAME is taken as its default, {default}", default
        if "scal" not in name:
            yield "NAME is one too large", value + 1
            yield "NAME is one too small", value - 1
    elif isinstance(value, float):
        if re.search("cap|clip|limit", name):
            yield "NAME is ignored", 1e30 if "limit" in name else None
        elif re.search("scal|factor|multipl", name):
            yield "NAME is ignored", 1.0
            yield "NAME is inverted", 1 / value if value else 1.0
        usual = [item for part, items in USUAL_VALUES.items() if part in name for item in items]
        for other in [default, *siblings, *usual]:
            if isinstance(other, float):
                yield f"NAME is taken as {'its default, ' * (other == default)}{other}, not {value}", other


def only_when_cached(of_options: list[Experiment]) -> Iterator[Experiment]:
    for one in of_options:
        [first] = one["mistakes"]
        if not one["fitted"] and re.search("window|chunk|rope_type|softcapping", first["name"]):
            yield combined(f"{one['words']}, in cached calls only", [first | {"later": True}])


def with_window(written: object, config: Any) -> Iterator[Experiment]:
    """Mistakes with a window come in twos and threes, as ports have code for it in several places."""
    if not isinstance(written, int) or not written:
        return
    kinds = set(getattr(config, "layer_types", None) or ["sliding_attention"])
    everywhere = [mistake("option", "layer_types", ["sliding_attention"] * config.num_hidden_layers)]
    places: list[tuple[list[str], list[Mistake]]] = [([], [])]
    if not getattr(config, "sliding_window", None) or "sliding_attention" not in kinds:
        places = [(["applies although the config switches it off"], everywhere)]
    elif len(kinds) > 1:
        places.append((["applies in every layer"], everywhere))
    sizes = [([], written), (["is one too wide"], written + 1), (["is one too narrow"], written - 1)]
    ignored = [mistake("option", "sliding_window", NO_WINDOW, later=True)]
    calls: list[tuple[list[str], list[Mistake]]] = [([], []), (["is ignored in cached calls"], ignored)]
    for (where, layers), (how_wide, size), (when, later) in itertools.product(places, sizes, calls):
        *first, last = where + how_wide + when or [""]
        if first or "although" in last:
            words = f"`sliding_window` {', '.join(first)}{' and ' * bool(first)}{last}"
            yield combined(words, [*layers, mistake("option", "sliding_window", size), *later])


def with_calls(model: Any, task: str) -> Iterator[Experiment]:
    if task == "image":
        return
    yield experiment(
        "`attention_mask` is ignored, so padding is attended to", "input", "attention_mask", cached=True
    )
    if task == "encoder":
        yield experiment("`token_type_ids` are ignored", "input", "token_type_ids")
    else:
        yield experiment("the attention mask is not causal", "mask", "not causal", cached=True)
        yield experiment(
            "the attention mask is not causal, in cached calls only", "mask", "not causal", later=True
        )
        yield experiment(
            "the causal mask is not shifted past the cached tokens", "mask", "unshifted", later=True
        )
        yield experiment("the attention mask is dropped", "mask", "dropped", cached=True)
        yield experiment("the cache is not kept between calls", "cache", cached=True)
    if "position_ids" in Runner(model, task, keeps_cache=False).parameters:
        if task == "causal_lm":
            yield experiment("positions count the padding", "positions", "shift", 0, cached=True)
            yield experiment(
                "positions restart at 0 in each cached call", "positions", "restart", 0, cached=True
            )
            for shift, side in [(1, "high"), (-1, "low")]:
                yield experiment(
                    f"positions are one too {side} in cached calls", "positions", "shift", shift, later=True
                )
        # RoPE sees only distances.
        for start in range(0 if getattr(model.config, "rope_parameters", None) else 3):
            yield experiment(f"positions start at {start}", "positions", "shift", start)
    if task != "encoder" and any(hasattr(module, "_relative_position_bucket") for module in model.modules()):
        yield experiment("the decoder's relative positions have buckets for both directions", "buckets")
    if any(map(is_router, model.modules())) and not hasattr(model.config, "norm_topk_prob"):
        yield experiment("the chosen experts' shares are not renormalised", "shares")


def with_outputs(model: Any, width: int) -> Iterator[Experiment]:
    """A factor on a layer that has only a matrix is one on its weights, and is tried there."""
    kinds = {kind_of(path): module for path, module in model.named_modules()}
    for kind, module in kinds.items():
        is_embedding = isinstance(module, nn.Embedding) and kind.rpartition(".")[2] != "shared"
        if is_embedding and module.weight.shape == model.get_input_embeddings().weight.shape:
            yield experiment(
                f"the output of `{kind}` is √{width} times too small", "factor", kind, width**-0.5
            )
            yield experiment(
                f"the output of `{kind}` is √{width} times too large", "factor", kind, width**0.5
            )
        if is_embedding or re.search("(Attention|MLP|MoeBlock|MoE|Mixer)$", type(module).__name__):
            yield experiment(
                f"the output of `{kind}` is multiplied by {{}}", "factor", kind, 1.0, fitted=True
            )
            yield experiment(f"{{}} is added to the output of `{kind}`", "offset", kind, 0.0, fitted=True)


def other_values(of_options: list[Experiment]) -> dict[str, Any]:
    """For each option, the first other value that a spec could give it."""
    values: dict[str, Any] = {}
    for [first] in (one["mistakes"] for one in of_options if not one["fitted"]):
        name, value = first["name"], first["value"]
        if name.endswith("rope_type"):
            name, value = "rope_scaling", None
        if "." not in (name := name.removeprefix("rope_parameters.")):
            values.setdefault(name, value)
    return values
