"""Changing the case of letters."""

import re
from functools import lru_cache

from headrace.bloblang.library.text.characters import edit_characters, valid
from headrace.bloblang.registry import method


@method
def lowercase(text: str | bytes) -> str | bytes:
    """Convert every letter to lower case."""
    return text.lower() if text.isascii() else edit_characters(text, _lower)


@method
def uppercase(text: str | bytes) -> str | bytes:
    """Convert every letter to upper case. One with no single capital, such as `ß`, stays as it is."""
    return text.upper() if text.isascii() else edit_characters(text, _upper)


@method
def capitalize(text: str | bytes) -> str | bytes:
    """Give each word a capital first letter, and put the rest of it in lower case."""
    if type(text) is str and text.isascii():
        return _WORD.sub(lambda word: word[0].capitalize(), text) if _find_joiner(text) else text.title()
    return edit_characters(text, _capitalize)


def _lower(text: str) -> str:
    # Python would give the first two characters, and the second a form that depends on its neighbours.
    return valid(text).replace("İ", "i").replace("Σ", "σ").lower()


def _upper(text: str) -> str:
    text = valid(text)
    upper = text.upper()
    return upper if len(upper) == len(text) else "".join(map(_single_capital, text))


def _single_capital(letter: str) -> str:
    return next(form for form in (letter.upper(), letter.title(), letter) if len(form) == 1)


# A word starts at a letter that has case, and carries on over digits and over one apostrophe, stop or colon.
_WORD = re.compile(r"[A-Za-z](?:['.:]?\w)*+", re.ASCII)
# Without these, `str.title` finds the same words.
_find_joiner = re.compile(r"[A-Za-z]['.:0-9_]").search

_INNER_PUNCTUATION = "'.:·\u0387\u055f\u05f4‘’․‧︓﹒﹕＇．："
_WORD_CATEGORIES = frozenset({"Lo", "Lm", "Mn", "Mc", "Me", "Nd", "Nl", "Pc", "Cf", "Sk"})
# Scripts that are written without spaces, whose letters do not join a word.
_UNSPACED = "CJK|HIRAGANA|HENTAIGANA|(HALFWIDTH )?KATAKANA|THAI|LAO|KHMER|MYANMAR|(NEW )?TAI |TANGUT|KHITAN|NUSHU|AHOM"


def _capitalize(text: str) -> str:
    pieces: list[str] = []
    end = 0
    for word in _WORD.finditer("".join(map(_ascii_stand_in, text))):
        pieces += text[end : word.start()], text[word.start() : word.end()].capitalize()
        end = word.end()
    return "".join(pieces) + text[end:]


@lru_cache(4096)
def _ascii_stand_in(character: str) -> str:
    """An ASCII character that plays the same part in a word."""
    import unicodedata

    if character.isascii():
        return character
    if character.islower() or character.istitle():
        return "a"
    if character in _INNER_PUNCTUATION:
        return "'"
    category = unicodedata.category(character)
    if category in ("Lo", "Lm") and re.match(_UNSPACED, unicodedata.name(character, "")):
        return " "
    return "_" if category in _WORD_CATEGORIES else " "
