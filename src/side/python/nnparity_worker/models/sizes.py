"""Shrinks a config by the names of its options. No rule knows an architecture."""

import enum
import inspect
import re
from collections.abc import Collection
from typing import Any

from .library import Options, all_options, config_of

# Six heads that share two keys tell the number of groups from the size of one.
HEADS, KEY_HEADS = 6, 2
WINDOW, TRAINED_LENGTH = 9, 16
# Half types count whole numbers only up to 256, so a sequence must be able to go past that.
POSITIONS = 320
MOST_LAYERS = 8
# ggml's K-quants take rows whose length is a multiple of this.
BLOCK = 256

# Each pattern must fit a whole name. The first that does gives the option's role.
ROLES = {
    "width": r"hidden_size|n_embd|d_model|dim|embed_dim|emb_dim",
    "key_heads": r"num_key_value_heads|num_kv_heads|n_head_kv|multi_query_group_num",
    "heads": r"(\w+_)?attention_heads|(mamba_)?(n|num)_heads?",
    "head_size": r"head_dim|d_kv|kv_channels|attention_head_size",
    "layers": r"(num|n)(_hidden|_encoder|_decoder)?_layers?|(en|de)coder_layers|depth",
    "first_layers": r"first_k_dense_replace|max_window_layers|num_dense_layers",
    "window": r"sliding_window|window_size|attention_chunk_size|attention_window_size",
    "trained_length": r"original_max_position_embeddings",
    "positions": r"max_position_embeddings|n_positions|n_ctx|max_target_positions|max_seq_len|seq_length",
    "token": r"\w+_token_id|padding_idx",
    "image": r"image_size",
}
# Options that get a fixed size, unless theirs is smaller already.
FIXED = {
    r"(?!type_)\w*vocab_size\w*": 29,
    r"local_attention": 2 * WINDOW - 4,
    r"position_buckets": 12,
    # It must be more than half the number of buckets, which stays.
    r"relative_attention_max_distance": 20,
    r"max_source_positions": 11,
    r"num_mel_bins": 10,
    r"patch_size|encoder_stride": 4,
    r"num_local_experts|num_experts|n_routed_experts": 8,
    r"num_experts_per_tok|experts_per_token|moe_topk": 3,
    r"n_group": 4,
    r"(mamba_)?n_groups": 2,
    r"topk_group": 2,
    r"qk_rope_head_dim|rotary_dim": 4,
    r"qk_nope_head_dim": 10,
    r"v_head_dim": 14,
    r"state_size|d_state|mamba_d_state": 5,
}
OTHER_SIZE = r"\w*(_size|_dim|_rank|_width)|d_ff|d_inner|n_inner"


class Care(enum.Enum):
    """The ways to shrink, in the order in which they are tried."""

    GENERAL = "sizes that happen to be equal are made to differ"
    FAITHFUL = "sizes keep their relations"
    GENTLE = "sizes that the class leaves open are given, and those that its code may count on are kept"


def role_of(name: str) -> str | None:
    patterns = ROLES | {pattern: pattern for pattern in FIXED} | {"size": OTHER_SIZE}
    return next((role for role, pattern in patterns.items() if re.fullmatch(pattern, name)), None)


def is_count(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value > 0


def rope_tables(options: Options) -> list[Options]:
    """A config has one table for RoPE, or one for each kind of layer."""
    tables = [options.get("rope_parameters"), options.get("rope_scaling")]
    inner = [item for table in tables if isinstance(table, dict) for item in table.values()]
    return [table for table in tables + inner if isinstance(table, dict)]


class Shrinker:
    """`source` is the config as it was written, and the options that are `kept` are the user's own."""

    def __init__(self, source: Options, kept: Collection[str], care: Care, in_blocks: bool) -> None:
        self.source, self.kept, self.care, self.in_blocks = source, kept, care, in_blocks
        self.is_general = care is Care.GENERAL
        self.config = config_of(source)
        self.fields = inspect.signature(type(self.config)).parameters
        self.full: Options = all_options(self.config)
        # An option that was left to be worked out from the others is left so again.
        settled = [name for name in self.fields if is_count(self.fields[name].default)]
        settled += [name for name in self.fields if self.is_general and role_of(name) == "key_heads"]
        self.old: dict[str, int] = {
            name: self.full[name] for name in settled if is_count(self.full.get(name))
        }
        self.old |= {name: value for name, value in source.items() if is_count(value)}
        self.unused_sizes = iter(range(2 * BLOCK, 50 * BLOCK, BLOCK) if in_blocks else range(20, 400, 8))
        self.layers = self.own("layers") or self.layer_count()
        self.heads = self.own("heads") or self.head_count()
        self.head_size = self.own("head_size") or self.fitting_head_size()
        self.width = self.own("width") or self.heads * (self.head_size + 2 * self.has_own_head_size())
        if in_blocks and not self.own("width"):
            self.width = BLOCK
        if (
            not self.own("width")
            and self.was("heads") * self.was("head_size")
            == self.was("width") * self.full.get("expand", 0)
            > 0
        ):
            self.width = self.heads * self.head_size // self.full["expand"]
        if self.own("width") and not self.has_own_head_size() and not self.own("head_size"):
            self.head_size = self.width // self.heads

    def was(self, role: str) -> int:
        return next((value for name, value in self.old.items() if role_of(name) == role), 0)

    def own(self, role: str) -> int:
        return next((self.old[name] for name in self.kept if name in self.old and role_of(name) == role), 0)

    def layer_count(self) -> int:
        """The first layers, until each kind has appeared. Options that give a period then still hold."""
        lists = [value for value in self.full.values() if self.is_per_layer(value)]
        kinds = list(map(str, zip(*lists, strict=True)))
        needed = max((kinds.index(kind) + 1 for kind in kinds), default=0)
        periods = [
            value for name, value in self.old.items() if re.search("_period|_step|_every_n|_freq$", name)
        ]
        return min(max(2, needed, *periods, 0), MOST_LAYERS, self.was("layers") or 2)

    def is_per_layer(self, value: object) -> bool:
        return isinstance(value, list) and len(value) == self.was("layers") > 1

    def head_count(self) -> int:
        counts = [8 if self.in_blocks else HEADS, 4, 8, 2, 1, self.own("key_heads") * 2]
        fits = [
            n
            for n in counts
            if n and self.own("width") % (2 * n) == 0 and n % (self.own("key_heads") or 1) == 0
        ]
        return fits[0] if fits else 1

    def fitting_head_size(self) -> int:
        """RoPE's base matters only with four rotated dimensions or more."""
        tables = [self.full, *rope_tables(self.full)]
        share = min(table.get("partial_rotary_factor") or 1 for table in tables)
        if self.in_blocks:
            return BLOCK // self.heads * (1 + self.has_own_head_size())
        rotated = {size: round(size * share, 6) for size in range(8, 66, 2)}
        return next((size for size, count in rotated.items() if count >= 4 and count % 2 == 0), 8)

    def has_own_head_size(self) -> bool:
        size = self.was("head_size")
        return bool(size) and (self.is_general or size * self.was("heads") != self.was("width"))

    def shrunk(self) -> Options:
        new = {name: value for name, value in self.source.items() if name not in self.old}
        new |= {name: self.old[name] if name in self.kept else self.size(name) for name in self.old}
        for name, value in (self.full | self.source).items():
            if name in self.kept:
                continue
            if (
                name in self.config.sub_configs
                and isinstance(value, dict)
                and getattr(self.config, name).model_type
            ):
                inner = value | {"model_type": getattr(self.config, name).model_type}
                care = Care.FAITHFUL if self.is_general else self.care
                new[name] = Shrinker(inner, (), care, self.in_blocks).shrunk()
            elif self.is_per_layer(value) and name in self.source:
                new[name] = value[: self.layers]
            elif name == "per_layer_config" and isinstance(value, dict):
                new[name] = {layer: own for layer, own in value.items() if int(layer) < self.layers}
            elif (
                name in ("hidden_sizes", "depths")
                and isinstance(value, list)
                and "num_heads" not in self.full
            ):
                new[name] = [min(size, 2 if name == "depths" else 16 + 8 * i) for i, size in enumerate(value)]
            elif value is None and self.care is Care.GENTLE and (size := self.open_size(name)):
                new[name] = size
            elif name.endswith(("_token_id", "_tokens")) and isinstance(value, list):
                new[name] = [2] if name.endswith("_id") else []
            elif name in ("rope_parameters", "rope_scaling") and isinstance(value, dict):
                if name in self.source or not {"rope_parameters", "rope_scaling"} & self.source.keys():
                    new[name] = self.shrunk_rope(value, is_default=name not in self.source)
        for name in ("id2label", "label2id", "stage_names", "out_features", "out_indices"):
            new.pop(name, None)
        return {name: value for name, value in new.items() if name in self.source or value != {}}

    def open_size(self, name: str) -> int | None:
        sizes: dict[Any, int] = {"head_size": self.head_size, "key_heads": self.heads}
        return sizes.get(role_of(name), 3 if name == "num_experts_per_tok" else None)

    def shrunk_rope(self, table: Options, is_default: bool) -> Options:
        """A default table that holds no length is left to the class, which merges older spellings into it."""
        if is_default and "original_max_position_embeddings" not in str(table):
            return {}
        new = {
            key: self.shrunk_rope(item, False) if isinstance(item, dict) else item
            for key, item in table.items()
        }
        if "original_max_position_embeddings" in table:
            new["original_max_position_embeddings"] = self.own("trained_length") or TRAINED_LENGTH
        for key, item in table.items():
            if isinstance(item, list):  # One factor for each frequency, from the first to the last.
                share = table.get("partial_rotary_factor") or self.full.get("partial_rotary_factor") or 1
                count = int(self.head_size * share) // 2
                new[key] = [item[i * (len(item) - 1) // max(count - 1, 1)] for i in range(count)]
        return new

    def size(self, name: str) -> int:
        old, role = self.old[name], role_of(name)
        trained = [
            table.get("original_max_position_embeddings") for table in [self.full, *rope_tables(self.full)]
        ]
        kinds = {table.get("rope_type") for table in rope_tables(self.full)}
        if self.care is Care.GENTLE and (
            role == "image" or re.search("buckets|patch_size|embed_dim|window_size", name)
        ):
            return min(old, 64) if role == "image" and "window_size" not in self.full else old
        if role == "key_heads":
            shares = old != self.was("heads") or self.is_general
            return 1 if old == 1 else KEY_HEADS if shares and self.heads % KEY_HEADS == 0 else self.heads
        if role == "first_layers":
            return self.layers if old >= self.was("layers") else 1
        if role == "trained_length":
            return TRAINED_LENGTH if kinds - {"default", None} else POSITIONS
        if role == "positions" and "dynamic" in kinds:
            return TRAINED_LENGTH
        if role == "positions" and kinds & {"yarn", "longrope"} and any(trained):
            # These take their factor from the ratio of the two lengths.
            return (self.own("trained_length") or TRAINED_LENGTH) * old // int(max(filter(None, trained)))
        if role == "token":
            return old if old < 4 else 3 if "pad" in name else 2
        if role == "size":
            is_multiple = self.was("width") and old % self.was("width") == 0
            if is_multiple and (
                name not in self.fields or (old == self.was("width") and "intermediate" not in name)
            ):
                return self.width * old // self.was("width")
            return old if old <= 64 else next(self.unused_sizes)
        sizes: dict[Any, int] = {"width": self.width, "heads": self.heads, "head_size": self.head_size}
        sizes |= {"layers": self.layers, "window": WINDOW, "positions": POSITIONS, "image": 12}
        return sizes[role] if role in sizes else min(old, FIXED.get(role or "", old))
