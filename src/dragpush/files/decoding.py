"""Bytes to text."""

import chardet

from dragpush.runtime.errors import DragpushError

# These give meaning to sequences of plain ASCII, which turn up in logs and code.
_ESCAPE_ENCODINGS = [
    "hz",
    "utf-7",
    "iso2022_jp_2",
    "iso2022_jp_2004",
    "iso2022_jp_ext",
    "iso2022_kr",
]


def encoding_of(data: bytes) -> str | None:
    """None for what is not text."""
    return chardet.detect(
        data,
        max_bytes=len(data) + 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_ESCAPE_ENCODINGS,
        prefer_superset=True,
        compat_names=False,
    )["encoding"]


def decode(data: bytes, encoding: str, source: str) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise DragpushError(f'There is no encoding "{encoding}". Try utf-8 or cp1252.') from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise DragpushError(
            f"{source}, line {line}: this is not {encoding} text. Set it with --encoding."
        ) from None
