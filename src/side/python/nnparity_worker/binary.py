"""The parts of the encoding that need no PyTorch. `src/value/binary.rs` defines it."""


def counts(*numbers: int) -> bytearray:
    data = bytearray()
    for number in numbers:
        while number >= 0x80:
            data.append(number & 0x7F | 0x80)
            number >>= 7
        data.append(number)
    return data


def text(string: str) -> bytearray:
    data = string.encode(errors="backslashreplace")
    return counts(len(data)) + data
