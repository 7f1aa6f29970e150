"""Sets of characters: their algebra, case folding, and the classes that have names."""

from bisect import bisect
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import batched, chain, groupby, pairwise

from headrace.bloblang.library.regex.nodes import LAST_CODE_POINT, Ranges

EVERYTHING: Ranges = ((0, LAST_CODE_POINT),)
_SURROGATES: Ranges = ((0xD800, 0xDFFF),)


def merged(ranges: Iterable[tuple[int, int]]) -> Ranges:
    result: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if result and low <= result[-1][1] + 1:
            result[-1] = result[-1][0], max(high, result[-1][1])
        else:
            result.append((low, high))
    return tuple(result)


def complement(ranges: Ranges) -> Ranges:
    gaps = pairwise([(-1, -1), *ranges, (LAST_CODE_POINT + 1, 0)])
    return tuple((end + 1, start - 1) for (_, end), (start, _) in gaps if end + 1 < start)


def without(ranges: Ranges, unwanted: Ranges) -> Ranges:
    return complement(merged(complement(ranges) + unwanted))


def contains(ranges: Ranges, point: int) -> bool:
    after = bisect(ranges, (point, LAST_CODE_POINT))
    return after > 0 and point <= ranges[after - 1][1]


def covering_bad_bytes(ranges: Ranges) -> Ranges:
    """A byte that is not UTF-8 is matched as U+FFFD, and is held in a string as a surrogate."""
    if not ranges or ranges[-1][1] < _SURROGATES[0][0]:
        return ranges
    return merged(ranges + _SURROGATES) if contains(ranges, 0xFFFD) else without(ranges, _SURROGATES)


@lru_cache(256)
def in_any_case(ranges: Ranges) -> Ranges:
    families = _case_families(ascii_only=not ranges or ranges[-1][1] < 0x80)
    related = (family for family in families if any(contains(ranges, point) for point in family))
    return merged([*ranges, *((point, point) for family in related for point in family)])


@cache
def _case_families(ascii_only: bool) -> list[list[int]]:
    """Letters that differ only by case. The Kelvin sign and the long s are the only kin that ASCII has."""
    families: dict[str, set[int]] = {}
    for point in [*range(0x80), 0x17F, 0x212A] if ascii_only else range(0x20000):
        if (folded := chr(point).casefold()) != chr(point):
            families.setdefault(folded, {ord(folded)} if len(folded) == 1 else set()).add(point)
    return [sorted(family) for family in families.values()]


def _from_bounds(bounds: str) -> Ranges:
    return tuple((ord(low), ord(high)) for low, high in batched(bounds, 2, strict=True))


POSIX_CLASSES = {
    "alnum": _from_bounds("09AZaz"),
    "alpha": _from_bounds("AZaz"),
    "ascii": _from_bounds("\0\x7f"),
    "blank": _from_bounds("\t\t  "),
    "cntrl": _from_bounds("\0\x1f\x7f\x7f"),
    "digit": _from_bounds("09"),
    "graph": _from_bounds("!~"),
    "lower": _from_bounds("az"),
    "print": _from_bounds(" ~"),
    "punct": _from_bounds("!/:@[`{~"),
    "space": _from_bounds("\t\r  "),
    "upper": _from_bounds("AZ"),
    "word": _from_bounds("09AZ__az"),
    "xdigit": _from_bounds("09AFaf"),
}
PERL_CLASSES = {"d": POSIX_CLASSES["digit"], "s": _from_bounds("\t\n\f\r  "), "w": POSIX_CLASSES["word"]}

_CATEGORY_NAMES = """
    C=Other Cc=Control Cc=cntrl Cf=Format Cn=Unassigned Co=PrivateUse Cs=Surrogate L=Letter LC=CasedLetter
    Ll=LowercaseLetter Lm=ModifierLetter Lo=OtherLetter Lt=TitlecaseLetter Lu=UppercaseLetter M=Mark M=CombiningMark
    Mc=SpacingMark Me=EnclosingMark Mn=NonspacingMark N=Number Nd=DecimalNumber Nd=digit Nl=LetterNumber
    No=OtherNumber P=Punctuation P=punct Pc=ConnectorPunctuation Pd=DashPunctuation Pe=ClosePunctuation
    Pf=FinalPunctuation Pi=InitialPunctuation Po=OtherPunctuation Ps=OpenPunctuation S=Symbol Sc=CurrencySymbol
    Sk=ModifierSymbol Sm=MathSymbol So=OtherSymbol Z=Separator Zl=LineSeparator Zp=ParagraphSeparator
    Zs=SpaceSeparator
"""
# Elsewhere in Unicode nothing is assigned but two blocks for private use.
_POPULATED = (range(0x34000), range(0xE0000, 0xE0200))


@lru_cache(256)
def unicode_class(name: str) -> Ranges | None:
    """A general category or a script. Case and separators in the name do not matter."""
    words = name.replace("_", " ").replace("-", " ").split()
    key = "".join(words).lower()
    if key == "any":
        return EVERYTHING
    if key == "ascii":
        return POSIX_CLASSES["ascii"]
    if key == "assigned":
        return complement(_category("Cn"))
    for short, long in (pair.split("=") for pair in _CATEGORY_NAMES.split()):
        if key in (short.lower(), long.lower()):
            return _category(short)
    return _script(words) if key.isascii() and key.isalpha() else None


def _category(name: str) -> Ranges:
    wanted = ("Lu", "Ll", "Lt") if name == "LC" else name
    return merged(span for category, span in _category_runs() if category.startswith(wanted))


@cache
def _category_runs() -> list[tuple[str, tuple[int, int]]]:
    import unicodedata

    points = [*chain(*_POPULATED), _POPULATED[-1].stop, 0xF0000, 0xFFFFE, 0x100000, 0x10FFFE]
    starts, position = [], 0
    for category, run in groupby(map(unicodedata.category, map(chr, points))):
        starts.append((category, points[position]))
        position += len(list(run))
    starts.append(("", LAST_CODE_POINT + 1))
    return [(category, (start, end - 1)) for (category, start), (_, end) in pairwise(starts)]


def _script(words: list[str]) -> Ranges | None:
    """Python has no table of scripts, so RE2 is asked which characters belong."""
    from headrace.bloblang.library.regex.linear import runs_of

    for spelling in ("_".join(words), "_".join(words).title()):
        if runs := runs_of(f"\\p{{{spelling}}}", map(chr, chain(*_POPULATED))):
            return tuple((ord(run[0]), ord(run[-1])) for run in runs)
    return None
