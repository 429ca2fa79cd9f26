from enum import Enum, IntEnum, auto
from typing import NamedTuple


class Kind(Enum):
    SIGMOID = "sigmoid"
    TANH = "tanh"


class Level(IntEnum):
    LOW = auto()
    HIGH = auto()


class Sizes(NamedTuple):
    width: int
    heads: int = 2

    def of_head(self) -> int:
        return self.width // self.heads
