"""fastText's lines: `__label__a __label__b the text`, with the labels anywhere in the line."""

import re

from dragpush.files.sheet import Sheet

_LABEL = re.compile(r"(?<!\S)__label__(\S+)[ \t]*")


def looks_like_fasttext(text: str) -> bool:
    lines = [line for line in text[: 2**16].splitlines()[:50] if line.strip()]
    return 2 * sum(bool(_LABEL.search(line)) for line in lines) > len(lines) or (
        bool(lines) and lines[0].startswith("__label__")
    )


def read_fasttext(text: str, source: str) -> Sheet:
    pieces = [_LABEL.split(line) for line in re.split(r"\r\n?|\n", text) if line.strip()]
    texts, labels = ["".join(line[::2]).strip() for line in pieces], [line[1::2] for line in pieces]
    single = [names[0] if names else None for names in labels]
    several = any(len(set(names)) > 1 for names in labels)
    return Sheet(source, "csv", ["text", "label"], [texts, labels if several else single])
