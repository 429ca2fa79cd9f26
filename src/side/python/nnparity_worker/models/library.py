"""transformers itself: its classes for each task, and loading with them."""

import contextlib
import functools
import importlib
import inspect
import json
import sys
from collections.abc import Iterator
from typing import Any

from ..faults import BROKE, Fault
from ..names import did_you_mean

Options = dict[str, Any]

AUTO_CLASSES = {
    "causal_lm": "AutoModelForCausalLM",
    "encoder": "AutoModel",
    "seq2seq": "AutoModelForSeq2SeqLM",
    "speech": "AutoModelForSpeechSeq2Seq",
    "image": "AutoModelForImageClassification",
}
# The plain code is what people port. The fused kernels drop options, and some have no f64.
PLAIN_CODE = {"attn_implementation": "eager", "experts_implementation": "eager"}


@functools.cache
def transformers() -> Any:
    try:
        package = importlib.import_module("transformers")
    except Exception as error:
        advice = f"run `{sys.executable} -m pip install transformers`"
        raise Fault(BROKE, f"`{sys.executable}` cannot import transformers ({error}): {advice}") from None
    if int(package.__version__.split(".")[0]) < 5:
        raise Fault(BROKE, f"whole models need transformers 5 or later, and this is {package.__version__}")
    package.logging.set_verbosity_error()
    package.logging.disable_progress_bar()
    return package


def config_class(model_type: str) -> Any:
    known = transformers().CONFIG_MAPPING
    if model_type not in known:
        hint = did_you_mean(model_type, known.keys()) or "; a name on the Hub is written OWNER/NAME"
        raise Fault(BROKE, f"transformers has no model type `{model_type}`{hint}")
    return known[model_type]


def as_json(options: Options) -> str:
    """JSON has no infinity, so that is spelt as transformers spells it."""
    strict = json.loads(json.dumps(options), parse_constant=lambda word: {"__float__": word})
    return json.dumps(strict, indent=2, sort_keys=True)


def config_of(options: Options) -> Any:
    read = config_class(options["model_type"]).from_dict
    try:
        return read(
            json.loads(
                as_json(options), object_hook=lambda it: float(it["__float__"]) if "__float__" in it else it
            )
        )
    except Exception as error:
        raise Fault(BROKE, f"transformers refuses the config: {' '.join(str(error).split())}") from None


def all_options(config: Any) -> Options:
    """Also under the names that the class takes, where it keeps one under another."""
    taken = inspect.signature(type(config)).parameters
    aliases = {
        name: getattr(config, name)
        for name in taken
        if name in config.attribute_map and hasattr(config, name)
    }
    return {**config.to_dict(), **aliases}


def auto_class(config: Any, task: str) -> Any:
    def has(name: str) -> bool:
        return type(config) in getattr(transformers(), name)._model_mapping

    if config.is_encoder_decoder:
        tasks = [other for other in ("speech", "seq2seq") if has(AUTO_CLASSES[other])]
    elif hasattr(config, "num_channels") and not hasattr(config, "vocab_size"):
        tasks = ["image"]
    else:
        # BERT has a class for `causal_lm` too, which is not causal unless the config says so.
        decodes = has(AUTO_CLASSES["causal_lm"]) and (
            getattr(config, "is_decoder", True) or not has("AutoModelForMaskedLM")
        )
        tasks = (
            ["causal_lm"] * decodes + ["image"] * has(AUTO_CLASSES["image"]) + ["encoder"] * has("AutoModel")
        )
    if task not in tasks:
        advice = f"; set `task: {tasks[0]}`" if tasks else ""
        raise Fault(BROKE, f"`{config.model_type}` is no model for the task `{task}`{advice}")
    has_labels = has(AUTO_CLASSES["image"]) and all(
        "Classification" in own for own in config.architectures or []
    )
    return getattr(transformers(), "AutoModel" if task == "image" and not has_labels else AUTO_CLASSES[task])


def new_model(config: Any, task: str, dtype: Any) -> Any:
    # Where one config has several classes, transformers chooses among those that this names.
    config.architectures = config.architectures or []
    return auto_class(config, task).from_config(config, dtype=dtype, **PLAIN_CODE).eval()


@contextlib.contextmanager
def no_initial_values() -> Iterator[None]:
    """For a model that is about to get other weights. Its own then take no time, and no memory."""
    transformers()
    with importlib.import_module("transformers.initialization").no_init_weights():
        yield
