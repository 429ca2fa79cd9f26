"""Tells the harness what it needs to know of a model in order to draw its scenarios."""

import functools
import importlib
import json
from pathlib import Path
from typing import Any

from ..faults import BROKE, Fault
from .library import Options, as_json, auto_class, config_of, transformers
from .miniature import miniature
from .runner import features_shape
from .sizes import is_count, role_of, rope_tables

# A trained model is given real text, since its numbers are then of their usual size.
TEXT = (
    "The harbour was quiet when the ferry came in at seven. Two men tied it up, and a third counted the "
    "crates: forty-one of apples, nine of salt, and one that nobody had ordered. Inside were maps of a "
    "coast that has since moved, a brass telescope, and a letter in three languages. Who had sent it, and"
    " why now? The clerk wrote to the museum, which answered in March that the maps were worth little, "
    "but that the letter explained an old mistake."
)
CHECKPOINT_FILES = ["config.json", "model*.safetensors", "model.safetensors.index.json"]
TOKENIZER_FILES = ["tokenizer*", "vocab.*", "merges.txt", "*.model", "special_tokens_map.json"]


@functools.lru_cache(maxsize=16)
def describe_model(
    source: str, origin: str, task: str, config: str, is_miniature: bool, in_blocks: bool
) -> dict[str, Any]:
    """`origin` is `type`, `hub` or `folder`, and `config` the user's options as JSON.

    With `in_blocks`, a miniature has widths that quantised formats accept.
    """
    own: Options = json.loads(config)
    folder = (
        Path(source) if origin == "folder" else None if origin == "type" else download(source, is_miniature)
    )
    options = ({"model_type": source} if folder is None else read_config(folder)) | own
    if "rope_parameters" in own:
        options = {key: value for key, value in options.items() if key in own or not key.startswith("rope_")}
    weights, text = None, []
    if is_miniature:
        small = miniature(options, own.keys(), task, is_type=folder is None, in_blocks=in_blocks)
        options, weights = small.options, small.weights
    elif folder is not None:
        auto_class(config_of(options), task)
        if not any(folder.glob("*.safetensors")):
            raise Fault(
                BROKE, f"{source} has no .safetensors file; convert its weights, or set `miniature: true`"
            )
        text = tokens_of_text(folder)
    loaded = config_of(options)
    full = loaded.get_text_config(decoder=True).to_dict()
    special = [value for name, value in full.items() if role_of(name) == "token" and isinstance(value, int)]
    tokens = text or [
        token for token in range(min(full.get("vocab_size") or 0, 30_000)) if token not in special
    ]
    if not tokens and task != "image":
        raise Fault(BROKE, f"`{loaded.model_type}` has no `vocab_size` that leaves a token to draw")
    return {
        "model_type": loaded.model_type,
        "config": as_json(options),
        "weights": weights,
        "folder": None if is_miniature else str(folder),
        "tokens": tokens,
        "is_text": bool(text),
        "padding": max(full.get("pad_token_id") or 0, 0),
        "segments": full.get("type_vocab_size") or 0,
        "features": features_shape(loaded, task),
        "lengths": lengths(full),
        "positions": most_positions(full),
        "version": f"transformers {transformers().__version__}",
    }


def download(name: str, config_only: bool) -> Path:
    transformers()
    hub = importlib.import_module("huggingface_hub")
    try:
        if config_only:
            return Path(hub.hf_hub_download(name, "config.json")).parent
        return Path(hub.snapshot_download(name, allow_patterns=CHECKPOINT_FILES + TOKENIZER_FILES))
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error).strip().splitlines()[0]}"
        raise Fault(BROKE, f"`{name}` is no folder, and cannot be had from the Hub ({cause})") from None


def read_config(folder: Path) -> Options:
    file = folder / "config.json"
    try:
        options: Options = json.loads(file.read_bytes())
    except (OSError, ValueError) as error:
        raise Fault(BROKE, f"cannot read {file}: {error}") from None
    if not isinstance(options, dict) or "model_type" not in options:
        raise Fault(BROKE, f"{file} has no `model_type`")
    return options


def tokens_of_text(folder: Path) -> list[int]:
    """None for a model that came without a tokenizer."""
    if not any(file for pattern in TOKENIZER_FILES for file in folder.glob(pattern)):
        return []
    try:
        return list(transformers().AutoTokenizer.from_pretrained(folder)(TEXT)["input_ids"])
    except Exception:
        return []


def lengths(options: Options) -> dict[str, int]:
    """The windows and trained lengths that a long sequence should go past."""
    tables = [options, *rope_tables(options)]
    kinds = {table.get("rope_type") for table in tables} - {None, "default"}
    roles = (
        {"window"}
        | ({"trained_length"} if kinds else set())
        | ({"positions"} if "dynamic" in kinds else set())
    )
    others = ("local_attention", "relative_attention_max_distance")
    entries = [entry for table in tables for entry in table.items() if is_count(entry[1])]
    return {name: value for name, value in entries if role_of(name) in roles or name in others}


def most_positions(options: Options) -> int | None:
    """Ports keep tables of this length. Some models do not use their first two entries."""
    if any(table.get("rope_type") == "dynamic" for table in rope_tables(options)):
        return None
    limits = [value for name, value in options.items() if role_of(name) == "positions" and is_count(value)]
    return max(min(limits) - 2, 8) if limits else None
