"""A document a line: plain, or fastText's `__label__a __label__b the text`."""

import io
import re

from dragpush.files.sheet import Sheet

_LABEL = re.compile(r"(?<!\S)__label__(\S+)[ \t]*")


def lines_of(text: str) -> list[str]:
    """With their ends. Only CR and LF end a line, as in every text editor."""
    if any(other in text for other in "\v\f\x1c\x1d\x1e\x85\u2028\u2029"):
        return io.StringIO(text, newline="").readlines()
    return text.splitlines(keepends=True)  # which is faster, and needs a quarter of the memory


def read_plain(text: str, source: str) -> Sheet:
    texts = [line.rstrip("\r\n") for line in lines_of(text.rstrip("\r\n"))]
    return Sheet(source, "csv", ["text"], [texts], named=False)


def looks_like_fasttext(text: str) -> bool:
    lines = [line for line in text[: 2**16].splitlines()[:50] if line.strip()]
    return 2 * sum(bool(_LABEL.search(line)) for line in lines) > len(lines) or (
        bool(lines) and lines[0].startswith("__label__")
    )


def read_fasttext(text: str, source: str) -> Sheet:
    pieces = [_LABEL.split(line) for line in lines_of(text) if line.strip()]
    texts, labels = ["".join(line[::2]).strip() for line in pieces], [line[1::2] for line in pieces]
    single = [names[0] if names else None for names in labels]
    several = any(len(set(names)) > 1 for names in labels)
    return Sheet(
        source, "csv", ["text", "label"], [texts, labels if several else single], named=False
    )
