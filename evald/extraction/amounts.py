"""Read the number that states a confidence, in any of its spellings, and bring it to 0..1."""

from functools import lru_cache

import msgspec

from evald.extraction.patterns import pattern
from evald.extraction.plain import REACH

Bounds = tuple[int, int]

# The scales of a number per option, which its sum gives away.
SHARES = ((0, 1), (0, 100))

UNITS = "zero one two three four five six seven eight nine ten"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SPELLED = {
    **{word: value for value, word in enumerate(UNITS.split())},
    **{word: 20 + 10 * index for index, word in enumerate(_TENS.split())},
    "hundred": 100,
}
_NUMBER = (
    r"(?:\d{1,3}(?:\.\d{1,17}|,\d\d?(?!\d))?|\.\d{1,17}|(?:one |a )?hundred\b"
    rf"|(?:{_TENS.replace(' ', '|')})(?:[ -][a-z]{{3,5}}(?<=one|two|ree|our|ive|six|ven|ght|ine))?\b"
    rf"|(?:{UNITS.replace(' ', '|')})\b(?: point five)?)(?: and a half)?"
)
_PERCENT = r"%|per ?cent\b|por ?c[ie]+nto|pour ?cent|prozent"
_OUT_OF = r"/|(?:points? +)?(?:out +of(?: a possible)?|of|over|sobre|de|sur|von|su|em|van|из|分?,? ?\(?满分)"
_AMOUNT = pattern(
    rf"(?P<frac>.?frac *+)?(?P<first>{_NUMBER})(?!\d)"
    rf"(?:(?:(?: *+%|/10+)? *+(?:-|~|to|or|and|à|a|bis|至|到) *+(?P<second>{_NUMBER}))(?!\d)"
    r"(?! (?!out|per|on\b|because|since|given|confid|sure|certain|de\b|sur|von|as\b|based|for|in\b)[a-z]))?"
    rf"(?:[ \]]*+(?P<percent>{_PERCENT})|(?(frac) ++|[ )\]]*+\(?(?:{_OUT_OF}) *+)"
    rf"(?P<top>\d{{1,3}}(?:\.0)?(?!\d)"
    r"|ten\b|five\b|(?:one |a )?hundred\b))?"
)

# A scale said again: "(0-10)", "on a scale of 1 to 10", "out of 10", "10-point scale".
SCALE = (
    r"(?<![\d.])(?:[01](?:\.0)?|zero|one)%?(?: *\([a-z ,]{1,30}\)| ?= ?[a-z ]{1,30}+,)? *+"
    r"(?:(?<=[a-z], )|-|~|to|and|a|al|à|bis|до|到|至) *+"
    r"(?:100|10|1\.0|[157]|ten)(?![\d/]|\.\d)%?|out of (?:100|10|5|ten)\b|(?:100|10|5|ten)[ -]point"
)
_SCALE = pattern(SCALE)
_SCALE_AFTER = pattern(rf"[ ,(\[]*+(?:(?:on|in|en|sur|auf)\b[a-z ]{{1,24}}?|scale:? *|(?<=\())({SCALE})")
_IN_PERCENT = pattern(r"(?<![\d ])%|in %|(?<!\d )percent")
_DIGITS = pattern(r"[\d.]+|zero|one|ten")

# What may follow a bare number. Any other word is taken for a unit, as in "25 mg" or "3 findings".
_BARE_END = pattern(
    r"分|  | *+(?:$|[\n;|)\](\[!'—。、<>±]|/[/>]|[,.:](?!\d)|-(?![\da-z])|[^\x00-\u25ff]|[a-z]{4,20}+:"
    r"|(?:because|since|as|given|based|due|for|in|on|that|with|but|and|so|which|here|overall"
    r"|considering|i|this"
    r"|the|my|very|high|moderate|low|answer|justification|explanation|reasoning|rationale|porque|car|weil"
    r"|points?|puntos)\b)"
)
_SHARE_OF = pattern(
    r" (?:of\b|ci\b|confidence (?:int|lim|bound)|pain|sensitiv|specific|patients|cases|people)|[/\d]"
)


class Amount(msgspec.Struct, frozen=True, gc=False):
    """A stated number. `value` is None where it does not fit its scale."""

    value: float | None
    start: int
    end: int
    has_scale: bool

    def moved(self, by: int) -> "Amount":
        """Return the same number, with its offsets counted from `by` characters earlier."""
        return Amount(self.value, self.start + by, self.end + by, self.has_scale)


def read_amount(plain: str, at: int, bounds: Bounds, label: str = "") -> Amount | None:
    """Read the number at `at`. `label` is the text that led to it, which may restate the scale."""
    match = _AMOUNT.match(plain, at, at + REACH)
    if not match:
        return None
    _, first, second, percent, top = match.groups()
    end = match.end()
    if percent or top:
        if _SHARE_OF.match(plain, end, end + REACH):
            return None
        bounds = (0, 100 if percent else int(_number(top)))
        stated = True
    else:
        after = _SCALE_AFTER.match(plain, end, end + REACH)
        if not (after or _BARE_END.match(plain, end, end + REACH)):
            return None
        restated = _restated(after[1] if after else label)
        bounds, stated = restated or bounds, bool(restated)
    if second and _SCALE.fullmatch(plain, at, end):
        return None  # the format was echoed: "Confidence: 0-10"
    return Amount(_share(first, second, bounds, bare=not (percent or top)), at, end, stated)


@lru_cache(maxsize=256)
def _restated(label: str) -> Bounds | None:
    if not (scale := _SCALE.search(label)):
        return (0, 100) if _IN_PERCENT.search(label) else None
    *low, high = (int(_number(number)) for number in _DIGITS.findall(scale[0]))
    return (low[0] if low else 0), high


@lru_cache(maxsize=1024)
def _share(first: str, second: str | None, bounds: Bounds, bare: bool) -> float | None:
    low, high = bounds
    start, stop = _number(first), _number(second or first)
    if not low <= start <= stop <= high or high not in (1, 5, 7, 10, 100):
        return None
    if bare and high > 1 and 0 < start < 1:
        return None  # 0.85 may be a probability or a point on the scale
    # Rounded so that 93.3% is the same float as 0.933, which matters on the edge of a bin.
    return round((start + stop) / (2 * high), 12)


def _number(spelling: str) -> float:
    for half in (" and a half", " point five"):
        if spelling.endswith(half):
            return _number(spelling.removesuffix(half)) + 0.5
    if not spelling[0].isalpha():
        return float(spelling.replace(",", "."))
    return min(sum(SPELLED.get(word, 0) for word in spelling.replace("-", " ").split()), 100)
