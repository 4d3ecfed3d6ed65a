import unicodedata

import numpy as np
import pyarrow as pa
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from dragpush.inputs.texts import TextBlock
from dragpush.text.tokens import split_lists
from tests import reference
from tests.support import scan, scan_block, words_of


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Vitamin C, e-mail & snake_case 42nd", "vitamin c e mail snake case 42nd"),
        ("STRASSE straße", "strasse strasse"),
        ("caf\u00e9 cafe\u0301 CAF\u00c9", "café café café"),
        ("ΟΔΟΣ οδος", "οδοσ οδοσ"),
        ("İade iade", "iade iade"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("ఆన్\u200cలైన్ co\u00adoperate a\u200bb", "ఆన్లైన్ cooperate a b"),
        ("退款iPhone退款", "退 款 iphone 退 款"),
        ("データがない", "デ ー タ が な い"),
        ("น้ำดี 25", "น้ํ า ดี 25"),
        ("환불 요청", "환불 요청"),
        ("C C++ C#", "c c + + c #"),
        ("$5? €6! 7%", "$ 5 ? € 6 ! 7 %"),
        ("ok👍🏽❤️ok", "ok 👍 ❤ ok"),
        ("ＦＲＥＥ？ 𝐟𝐫𝐞𝐞 ﬁle", "free ? free file"),
        ("Acme™ ≠ \u0301x", "acme ™ x"),
        ("a\x00b\ud83dc", "a b c"),
    ],
)
def test_word_rules(text, expected):
    assert words_of(text) == expected.split()


def follows_the_plain_rules(character):
    """Not a symbol that decomposes to letters, nor a letter with Greek iota below, whose folding
    depends on the marks after it."""
    plain = unicodedata.normalize("NFKD", character)
    is_word = regex.compile(r"[\p{L}\p{N}\p{M}]").search
    return "\u0345" not in plain and bool(is_word(character) or not is_word(plain))


# Dots above are left out because the rule for Turkish İ looks only at the byte before.
characters = st.one_of(
    st.characters(codec="ascii"),
    st.sampled_from("éÉßй한が中ดี\u0301\u0323\u0328\u094d\u093cक\u200d😀 "),
    st.characters(codec="utf-8", max_codepoint=0x3FFFF, exclude_characters="\u0307").filter(
        follows_the_plain_rules
    ),
)


@given(st.lists(st.text(characters, max_size=40).map(lambda text: text * 3), max_size=8))
def test_scanner_agrees_with_a_regular_expression(texts):
    assert scan(texts) == [reference.words(text) for text in texts]


def test_every_character_is_scanned_as_the_rules_say():
    codes = [*range(0xD800), *range(0xE000, 0x32000)]
    texts = [f"x{c}x" for c in map(chr, codes) if follows_the_plain_rules(c)]
    assert scan(texts) == [reference.words(text) for text in texts]


@given(st.text(characters))
def test_composed_and_decomposed_spellings_are_equal(text):
    composed, decomposed = (unicodedata.normalize(form, text) for form in ("NFC", "NFD"))
    assert scan([composed]) == scan([decomposed])


@given(st.lists(st.one_of(st.binary(max_size=3), st.sampled_from(["é".encode(), b"word" * 20]))))
def test_invalid_utf8_separates_words(pieces):
    data = b"".join(pieces)
    text = data.decode("utf-8", "replace")
    block = TextBlock(np.frombuffer(data, np.uint8), np.array([0, len(data)]))
    assert scan_block(block) == scan([text])


@given(st.lists(st.none() | st.text(characters), max_size=12), st.data())
def test_sliced_and_chunked_arrow_columns_scan_as_lists_do(texts, data):
    cut, start = (data.draw(st.integers(0, len(texts))) for _ in range(2))
    kind = data.draw(st.sampled_from([pa.string(), pa.large_string(), pa.string_view()]))
    column = pa.chunked_array([pa.array(texts[:cut], kind), pa.array(texts[cut:], kind)])
    assert scan(column[start:]) == [reference.words(text or "") for text in texts[start:]]


def test_text_that_grows_elevenfold_when_folded():
    assert scan(["\ufdfa " * 2000]) == [reference.words("\ufdfa") * 2000]


def test_similar_words_have_different_keys():
    stems = ["a" * size for size in range(1, 41)]
    words = {f"{s[:at]}{c}{s[at + 1 :]}" for s in stems for at in range(len(s)) for c in "abq19"}
    words |= {str(number) for number in range(200_000)}
    keys = split_lists([" ".join([*words, ""]).encode()]).keys
    assert len(set(keys.tolist())) == len(words)
