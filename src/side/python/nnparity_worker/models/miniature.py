"""A model's miniature as a checkpoint: its `config.json`, and how the harness is to draw each tensor."""

import dataclasses
import importlib
import math
import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..faults import BROKE, Fault
from .library import Options, all_options, auto_class, config_of, new_model, transformers
from .runner import Runner, example_call
from .sizes import Care, Shrinker

MOST_WEIGHTS = 50_000_000
LABELS = 11
# What transformers notes for itself, and no file on the Hub has.
PRIVATE = {"_name_or_path", "output_attentions", "output_hidden_states", "return_dict", "problem_type"}
PRIVATE |= {"chunk_size_feed_forward", "dtype", "torch_dtype", "auto_map", "quantization_config"}


@dataclasses.dataclass
class Miniature:
    options: Options
    weights: dict[str, Any]


def miniature(source: Options, kept: Collection[str], task: str, is_type: bool, in_blocks: bool) -> Miniature:
    """A bare model type stands for all its models, so it is first tried with sizes that all differ."""
    auto_class(config_of(source), task)
    failure = None
    for care in list(Care)[0 if is_type else 1 :]:
        try:
            options = written(Shrinker(source, kept, care, in_blocks).shrunk(), task)
            model = checked_model(options, task)
            return Miniature(options, recipes(model, options))
        except Exception as error:
            failure = error
    advice = "give its sizes under `config`, or set `miniature: false`"
    raise Fault(
        BROKE, f"`{source['model_type']}` did not shrink ({type(failure).__name__}: {failure}): {advice}"
    )


def written(source: Options, task: str) -> Options:
    """Every option, in the spellings that files on the Hub have and that ports therefore read."""
    if task == "image" and "num_labels" not in source:
        source = source | {"id2label": {str(i): f"class {i}" for i in range(LABELS)}}
    config = config_of(source)
    options = all_options(config) | source
    rope = config.to_dict().get("rope_parameters") or {}
    table = dict(rope.get("full_attention", rope))
    if "rope_theta" in table and ("rope_parameters" not in source or not source.get("architectures")):
        shared = {key: table.pop(key) for key in ("rope_theta", "partial_rotary_factor") if key in table}
        scaling = source.get("rope_scaling") or (table if table.get("rope_type") != "default" else None)
        older = {key: value for key, value in options.items() if key != "rope_parameters"}
        older |= shared | {"rope_scaling": scaling}
        if "sliding_attention" in rope:
            older.setdefault("rope_local_base_freq", rope["sliding_attention"]["rope_theta"])
        # The newer table stays where the older keys cannot say it all.
        options = older if rope_of(older) == rope else shared | options
    unused = PRIVATE | ({"id2label", "label2id"} if task != "image" else set())
    unused |= {name for name, value in options.items() if name.endswith("_tokens") and value is None}
    return {name.removeprefix("_"): value for name, value in options.items() if name not in unused}


def rope_of(options: Options) -> object:
    try:
        return config_of(options).to_dict().get("rope_parameters")
    except Fault:
        return None


def checked_model(options: Options, task: str) -> Any:
    """The model that the checkpoint is of, which may have a head beyond what the task calls."""
    with torch.device("meta"):
        count = sum(
            weight.numel() for weight in new_model(config_of(options), task, torch.float32).parameters()
        )
    if count > MOST_WEIGHTS:
        raise ValueError(f"it still has {count:,} weights")
    torch.manual_seed(0)
    model = new_model(config_of(options), task, torch.float32)
    with torch.no_grad():
        Runner(model, task, keeps_cache=False)(**example_call(model.config, task))
    saved_as = getattr(transformers(), (options.get("architectures") or [""])[0], None)
    if saved_as is None or saved_as is type(model):
        options["architectures"] = [type(model).__name__]
        return model
    return saved_as(config_of(options))


def saved(model: Any) -> dict[str, Tensor]:
    """The tensors under the Hub's names. transformers renames and fuses some in memory."""
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        tensors = importlib.import_module("safetensors.torch").load_file(Path(folder, "model.safetensors"))
        return {name: tensor.clone() for name, tensor in tensors.items()}


def recipes(model: Any, options: Options) -> dict[str, Any]:
    """For each tensor of the checkpoint, its values, or else its shape, kind, centre and spread."""
    first = saved(model)
    owned = [(owner, weight) for owner in model.modules() for weight in owner.parameters(recurse=False)]
    # A second save, with each parameter filled with its number, shows which one each tensor comes from.
    for number, (_, weight) in reversed(list(enumerate(owned))):
        weight.data.fill_(-1000 - number)
    found: dict[str, Any] = {}
    for name, marked in saved(model).items():
        number = -1000 - int(marked.flatten()[0]) if marked.numel() and marked.isfinite().all() else -1
        owner, weight = owned[number] if 0 <= number < len(owned) else (None, None)
        found[name] = recipe(first[name], owner, weight)
    head = model.get_output_embeddings()
    if options.get("tie_word_embeddings") is False and head is not None:
        # Some classes tie the head unless the checkpoint has one of its own.
        name = next(f"{path}.weight" for path, module in model.named_modules() if module is head)
        found.setdefault(name, recipe(torch.zeros_like(head.weight), head, head.weight))
    return found


def recipe(initial: Tensor, owner: nn.Module | None, weight: nn.Parameter | None) -> Any:
    if not initial.is_floating_point() or not initial.numel():
        return initial
    centre, shape = initial.flatten()[0].item(), list(initial.shape)
    is_constant = bool((initial == centre).all())
    # Ports compute such tables too, as with sinusoids.
    is_table = weight is None or not weight.requires_grad or "Sinusoid" in type(owner).__name__
    if is_table and not (is_constant and len(shape) == 1):
        return initial
    if isinstance(owner, nn.Embedding):
        return {"shape": shape, "kind": "embedding", "centre": 0.0, "spread": 0.5}
    if len(shape) < 2 or (is_constant and centre):
        # A norm's weight starts at one, or at zero where one is added to it.
        centre = centre if is_constant else round(initial.mean().item(), 1)
        return {"shape": shape, "kind": "vector", "centre": float(centre), "spread": 0.3}
    is_convolution = isinstance(owner, nn.modules.conv._ConvNd)
    inputs = math.prod(shape[1:]) if is_convolution else shape[0 if hasattr(owner, "nf") else -1]
    return {"shape": shape, "kind": "matrix", "centre": 0.0, "spread": inputs**-0.5}
