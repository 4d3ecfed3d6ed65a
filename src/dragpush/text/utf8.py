"""Reading and writing one code point, inside kernels."""

from dragpush.jit.arrays import Bytes, signed, unsigned
from dragpush.jit.kernel import inline

REPLACEMENT_CHARACTER = 0xFFFD


@inline
def decode_point(data: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The code point at data[at] and its size. An invalid byte is one replacement character."""
    lead = signed(data[unsigned(at)])
    if lead < 0x80:
        return lead, 1
    second = _payload(data, at + 1, stop)
    if lead < 0xE0:
        if lead >= 0xC2 and second < 64:
            return (lead & 0x1F) << 6 | second, 2
        return REPLACEMENT_CHARACTER, 1
    third = _payload(data, at + 2, stop)
    code = (lead & 0x0F) << 12 | second << 6 | third
    if lead < 0xF0 and second | third < 64 and code >= 0x800:
        return code, 3
    fourth = _payload(data, at + 3, stop)
    if 0xF0 <= lead <= 0xF4 and second | third | fourth < 64 and code >= 0x400:
        return code << 6 | fourth, 4
    return REPLACEMENT_CHARACTER, 1


@inline
def _payload(data: Bytes, at: int, stop: int) -> int:
    """The six bits of a continuation byte; 64 or more for anything else."""
    return signed(data[unsigned(at)]) ^ 0x80 if at < stop else 64


@inline
def encoded_size(code: int) -> int:
    """How many bytes a code point takes in UTF-8."""
    return 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)


@inline
def encode_point(code: int, out: Bytes, to: int) -> int:
    """Write the code point at out[to], and return the position after it."""
    if code < 0x80:
        out[unsigned(to)] = code
        return to + 1
    if code < 0x800:
        out[unsigned(to)] = 0xC0 | code >> 6
    else:
        if code < 0x10000:
            out[unsigned(to)] = 0xE0 | code >> 12
        else:
            out[unsigned(to)] = 0xF0 | code >> 18
            to += 1
            out[unsigned(to)] = 0x80 | code >> 12 & 0x3F
        to += 1
        out[unsigned(to)] = 0x80 | code >> 6 & 0x3F
    out[unsigned(to + 1)] = 0x80 | code & 0x3F
    return to + 2
