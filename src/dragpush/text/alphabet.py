"""What each Unicode character is to the scanner, as tables.

A model carries its own tables, so a newer Python or Unicode never changes its predictions.
"""

import unicodedata
from collections.abc import Iterator
from functools import cache, partial
from typing import Literal, NamedTuple

import numpy as np

from dragpush.jit.arrays import Bytes, Ids
from dragpush.jit.cache import kept_table

# An entry's low bits are its kind. The rest is a mark's combining class, or says where in
# `replacements` to find what the character folds to.
SEPARATOR, LETTER, MARK, UNSPACED, EMOJI, PUNCTUATION, HANGUL, REPLACED = range(8)
KIND_BITS, LENGTH_BITS = 3, 5
KIND_MASK, LENGTH_MASK = 2**KIND_BITS - 1, 2**LENGTH_BITS - 1
JOINING = UNSPACED | 1 << KIND_BITS  # the entry of a letter of an alphabet written without spaces
# Planes 4 to 16 hold no letters. They share the last entry, which is a separator.
CODE_POINTS = 0x40000

_WORD_KINDS = {
    LETTER: r"[\p{L}\p{N}]",
    MARK: r"\p{M}",
    # Line-break class SA is Thai, Lao, Khmer, Myanmar and their kin; CJ adds the long-vowel mark.
    UNSPACED: r"[[\p{L}\p{Nl}]&&[\p{Han}\p{Hiragana}\p{Katakana}\p{lb=CJ}\p{lb=SA}]]",
    HANGUL: r"[\p{Hangul_Syllable_Type=LV}\p{Hangul_Syllable_Type=LVT}]",
}
_JOINING = r"[\p{L}&&\p{lb=SA}]"
_EMOJI = r"[[\p{Extended_Pictographic}\p{Regional_Indicator}]--\p{L}]"

Symbols = Literal["none", "meaningful", "all"]  # which symbols are tokens
_SYMBOL_KINDS: dict[Symbols, dict[int, str]] = {
    "none": {},
    "meaningful": {PUNCTUATION: r"[\p{Sc}?؟!%+#]", EMOJI: _EMOJI},
    "all": {PUNCTUATION: r"[[\p{P}\p{S}]--\p{Emoji_Modifier}--\ufffd]", EMOJI: _EMOJI},
}
# Soft hyphens, joiners and the like sit inside a word. The zero-width space ends one.
_INVISIBLE = r"[[\p{Default_Ignorable_Code_Point}&&\p{Assigned}]--\N{ZERO WIDTH SPACE}]"
_TYPESET = r"[[\p{Pi}\p{Pf}\p{Pd}]--\p{Emoji}]"
_FOLDABLE = rf"[\p{{Changes_When_Casefolded}}\P{{Decomposition_Type=None}}{_TYPESET}]"


class Alphabet(NamedTuple):
    """Tables of each character's kind, and of what it folds to."""

    entries: Ids  # one for each code point
    replacements: Ids  # code points
    ascii_symbols: Bytes  # the ASCII characters that are tokens by themselves


def _alphabet(entries: Ids, replacements: Ids) -> Alphabet:
    ascii_symbols = np.flatnonzero(entries[:128] == PUNCTUATION).astype(np.uint8)
    return Alphabet(entries, replacements, ascii_symbols)


def character_kinds(text: str, alphabet: Alphabet) -> Ids:
    """The kind of each character; for one that is replaced, that of its first replacement."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    entries = alphabet.entries[np.minimum(codes, CODE_POINTS - 1)]
    kinds, replaced = entries & KIND_MASK, np.flatnonzero(entries & KIND_MASK == REPLACED)
    places = entries[replaced] >> KIND_BITS
    first_parts = alphabet.entries[alphabet.replacements[places >> LENGTH_BITS]] & KIND_MASK
    kinds[replaced] = np.where(places & LENGTH_MASK, first_parts, MARK)  # invisible, like a mark
    return np.asarray(kinds)


def pack_alphabet(alphabet: Alphabet) -> tuple[Ids, Ids, Ids]:
    """An alphabet for saving: where each run of equal entries starts, its entry, replacements."""
    starts = np.flatnonzero(np.r_[True, alphabet.entries[1:] != alphabet.entries[:-1]])
    return starts.astype(np.uint32), alphabet.entries[starts], alphabet.replacements


def unpack_alphabet(starts: Ids, entries: Ids, replacements: Ids) -> Alphabet:
    """Rebuild a saved alphabet. Raises ValueError if it could lead a kernel out of bounds."""
    lengths = np.r_[starts[1:], CODE_POINTS].astype(np.int64) - starts
    places = entries[entries & KIND_MASK == REPLACED] >> KIND_BITS
    ends = (places >> LENGTH_BITS) + (places & LENGTH_MASK)
    if lengths.sum() != CODE_POINTS or (ends > len(replacements)).any():
        raise ValueError("the character tables do not fit together")
    if len(starts) != len(entries) or (replacements >= CODE_POINTS).any():
        raise ValueError("the character tables are out of range")
    return _alphabet(np.repeat(entries, lengths), replacements)


@cache
def current_alphabet(symbols: Symbols) -> Alphabet:
    """The tables for the installed Unicode data."""
    import regex  # a loaded model does without it

    name = f"alphabet-{symbols}-{unicodedata.unidata_version}-{regex.__version__}"
    return kept_table(name, partial(_build_alphabet, symbols))


def _build_alphabet(symbols: Symbols) -> Alphabet:
    characters = np.arange(CODE_POINTS, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    kinds = np.full(CODE_POINTS, SEPARATOR, np.uint32)
    for kind, pattern in (_WORD_KINDS | _SYMBOL_KINDS[symbols]).items():
        for start, stop in _ranges(pattern, characters):
            kinds[start:stop] = kind

    entries = kinds.copy()
    for code in np.flatnonzero(kinds == MARK).tolist():
        entries[code] |= unicodedata.combining(chr(code)) << KIND_BITS

    for start, stop in _ranges(_JOINING, characters):
        entries[start:stop] = JOINING

    replacements: list[int] = []
    kind_of = kinds.astype(np.uint8).tobytes()
    for start, stop in _ranges(_FOLDABLE, characters):
        for code in range(start, stop):
            if kind_of[code] != HANGUL and (folded := _folded(chr(code), kind_of)) != chr(code):
                place = len(replacements) << LENGTH_BITS | len(folded)
                entries[code] = place << KIND_BITS | REPLACED
                replacements.extend(map(ord, folded))
    for start, stop in _ranges(_INVISIBLE, characters):
        entries[start:stop] = REPLACED  # by nothing
    return _alphabet(entries, np.array(replacements, np.uint32))


def _ranges(pattern: str, characters: str) -> Iterator[tuple[int, int]]:
    import regex

    return (match.span() for match in regex.finditer(f"(?V1){pattern}+", characters))


def _folded(character: str, kind_of: bytes) -> str:
    """Case-folded and decomposed, with full-width, bold and other variant forms made plain."""
    category = unicodedata.category(character)
    if category in ("Pi", "Pf", "Pd"):  # the quotes and dashes that word processors put in
        return "-" if category == "Pd" else "'" if "SINGLE" in unicodedata.name(character) else '"'
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    if kind_of[ord(character)] not in _WORD_KINDS and any(
        kind_of[ord(part)] in _WORD_KINDS for part in plain
    ):
        return unicodedata.normalize("NFD", character)  # or "Acme™" would become "acmetm"
    return plain
