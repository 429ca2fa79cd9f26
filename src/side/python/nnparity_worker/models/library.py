"""transformers itself: its classes for each task, and loading with them."""

import contextlib
import copy
import functools
import importlib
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


def config_of(options: Options) -> Any:
    read = config_class(options["model_type"]).from_dict
    try:
        return read(copy.deepcopy(options))
    except Exception as error:
        raise Fault(BROKE, f"transformers refuses the config: {' '.join(str(error).split())}") from None


def auto_class(config: Any, task: str) -> Any:
    def has(name: str) -> bool:
        return type(config) in getattr(transformers(), name)._model_mapping

    name = AUTO_CLASSES[task]
    has_labels = all("Classification" in own for own in config.architectures or [])
    if task == "image" and not (has(name) and has_labels):
        name = "AutoModel"
    is_decoded = task in ("seq2seq", "speech")
    if not has(name) or bool(config.is_encoder_decoder) != is_decoded:
        tasks = [other for other, auto in AUTO_CLASSES.items() if other != task and has(auto)]
        fitting = [other for other in tasks if (other in ("seq2seq", "speech")) == bool(config.is_encoder_decoder)]
        advice = f"; set `task: {fitting[-1]}`" if fitting else ""
        raise Fault(BROKE, f"`{config.model_type}` is no model for the task `{task}`{advice}")
    return getattr(transformers(), name)


def new_model(config: Any, task: str, dtype: Any) -> Any:
    return auto_class(config, task).from_config(config, dtype=dtype, **PLAIN_CODE).eval()


@contextlib.contextmanager
def no_initial_values() -> Iterator[None]:
    """For a model that is about to get other weights. Its own then take no time, and no memory."""
    transformers()
    with importlib.import_module("transformers.initialization").no_init_weights():
        yield
