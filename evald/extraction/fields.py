"""Read the fields of JSON in a reply: whole, fenced, nested, Python-style, broken or cut off.

Keys are found by their colon rather than by parsing. That gives offsets, skips the long justification at the
speed of `str.find`, and treats well-formed and broken objects alike.
"""

import re
from functools import lru_cache

from evald.extraction import confidence, verdicts
from evald.extraction.amounts import SHARES, Amount, Bounds, read_amount
from evald.extraction.choices import Choice, read_choice
from evald.extraction.options import Options
from evald.extraction.patterns import pattern
from evald.extraction.plain import REACH, both_ends, undress
from evald.extraction.turns import own_end

# (key's offset, value's start, value's end)
Field = tuple[int, int, int]

_ANSWER, _WEAK_ANSWER, _CONFIDENCE, _WEAK_CONFIDENCE = (
    "answer",
    "weak answer",
    "confidence",
    "weak confidence",
)
_ANSWER_KEY = pattern(
    r"(?:(?:final|correct|best|selected|chosen|my|predicted|the) ?)*"
    rf"(?:answer|{'|'.join(verdicts.OTHERS + verdicts.LOOSE)}|response|ans)"
    rf"(?: ?(?:choice|letter|option|label|key|final|correcta))*"
)
_CONFIDENCE_KEY = pattern(
    r"(?:(?:final|overall|my|answer|self|nivel de|niveau de|nível de) ?)*"
    rf"(?:conf|{'|'.join(map(re.escape, (*confidence.ENGLISH, *confidence.OTHERS)))})"
    rf"(?:ce|ty|za|ça|heit|ь|度)?"
    r"(?: ?(?:score|level|rating|value|percent(?:age)?|pct|[\d( ][\d to()-]+))*"
)
_INNER_KEYS = ("value", "score", "rating", "letter", "label")
_VALUE = pattern(
    r"""\s{0,40}+(?:\[\s{0,40}+(?=["'][^"'\n]{1,300}+["']\s{0,40}+\]))?"""
    r"""(?:"((?:[^"\\\n]|\\.){0,2000}+)"|'([^'\n]{0,2000}+)'"""
    r"""|(\[[^][{}]{0,300}+\]|\d,\d\d?\b|[^\s"'{,}][^\n,}]{0,300}+)|(\{))"""
)
_ESCAPE = pattern(r"\\u([0-9a-fA-F]{4})")
_OPTIONS_KEY = pattern(r"""(?i:["'](?:options|choices))["']\s*+:\s*+\{\s*+$""")
_STRUCTURE = pattern(r'"(?:[^"\\\n]|\\.)*+"?|[][{}]')
_NUMBER_LEAD = pattern(r"[a-z ~≈:,-]*?\(?(?=[\d.])(?<![^ ]-)(?<!^-)|")


@lru_cache(maxsize=1024)
def _kind_of(key: str) -> str | None:
    """Return what a key holds: an answer, a confidence, an option's own number (its letter) or nothing."""
    name = key.lower().replace("_", " ").strip().removeprefix("option ")
    if len(name) == 1:
        return name.upper()
    if _ANSWER_KEY.fullmatch(name):
        return _ANSWER if "answer" in name or " " in name or name in verdicts.OTHERS else _WEAK_ANSWER
    if _CONFIDENCE_KEY.fullmatch(name):
        return _WEAK_CONFIDENCE if name in ("probability", "likelihood", "chance") else _CONFIDENCE
    return "inner" if name in _INNER_KEYS else None


def find_fields(text: str) -> dict[str, list[Field]]:
    """Return the complete fields that matter, by kind."""
    fields: dict[str, list[Field]] = {}
    colon, outer, quotes = text.find(":"), None, "\"'"
    while colon > 0:
        close = colon - 2 if text[colon - 1] == " " else colon - 1
        quote = text[close]
        if quote in quotes and close > 0:
            if quote == '"':
                quotes = quote  # from here on, a single-quoted key is text inside a string
            key = text.rfind(quote, close - 40 if close > 40 else 0, close)
            kind = _kind_of(text[key + 1 : close]) if key >= 0 else None
            if kind == "inner":
                kind = outer
            if kind and (value := _VALUE.match(text, colon + 1)):
                group = value.lastindex or 0
                outer = kind if group == 4 else None
                if not outer:
                    fields.setdefault(kind, []).append((key, *value.span(group)))
        colon = text.find(":", colon + 1)
    return fields


def read_fields(
    text: str, fields: dict[str, list[Field]], options: Options, bounds: Bounds, cut_off: bool
) -> tuple[Choice | None, Amount | None]:
    """Return the choice and the confidence that the fields give."""
    answers = fields.get(_ANSWER) or _letters_first(fields.get(_WEAK_ANSWER, []))
    stated = fields.get(_CONFIDENCE) or fields.get(_WEAK_CONFIDENCE, [])
    if len(answers) > 1 or len(stated) > 1:
        answers, stated = _outermost(text, both_ends(answers), both_ends(stated), options)
    choice = amount = None
    for _, start, end in reversed(answers):
        if choice := _choice(text, start, end, options):
            break
    if not stated and choice and choice.letter and _rates_options(text, fields, options):
        stated = fields.get(choice.letter, [])
        if stated:
            bounds = next((one for one in (bounds, *SHARES) if _add_up(text, fields, options, one)), bounds)
    for key, start, end in reversed(stated):
        if end == len(text) and (cut_off or _may_go_on(text[start:end], bounds)):
            continue
        if found := _amount(text[key:start], text[start : min(end, start + REACH)], bounds):
            amount = found.moved(start)
            break
    if choice and cut_off and choice.end == len(text):
        choice = None
    return choice, amount


def _letters_first(answers: list[Field]) -> list[Field]:
    """A "choice" that holds a letter outranks a "conclusion" that holds a sentence."""
    return [field for field in answers if field[2] - field[1] == 1] or answers


def _rates_options(text: str, fields: dict[str, list[Field]], options: Options) -> bool:
    """Tell a number per option from the question's own options, repeated."""
    keys = [fields[letter][-1][0] for letter in options.letters if letter in fields]
    return len(keys) > 1 and not _OPTIONS_KEY.search(text, max(keys[0] - 60, 0), keys[0])


def _choice(text: str, start: int, end: int, options: Options) -> Choice | None:
    value = text[start:end]
    if len(value) == 1 and value in options.letters:
        return Choice(value, start, end)
    if not value.strip():
        return Choice(None, start, end)
    value, escapes = _ESCAPE.subn(lambda escape: chr(int(escape[1], 16)), value)
    plain = undress(value)
    choice = read_choice(value, plain, 0, options)
    if not (choice and choice.by_letter) and (inside := verdicts.find_verdicts(value, plain, options)):
        choice = inside[-1].choice
    if choice and escapes:
        return Choice(choice.letter, start, end)
    return choice and Choice(choice.letter, start + choice.start, start + choice.end)


@lru_cache(maxsize=1024)
def _amount(key: str, value: str, bounds: Bounds) -> Amount | None:
    plain = undress(value)
    lead = _NUMBER_LEAD.match(plain)
    start = lead.end() if lead else 0
    amount = read_amount(plain, start, bounds, key.lower())
    return amount if amount and (amount.has_scale or len(plain[:start].split()) < 3) else None


def _may_go_on(value: str, bounds: Bounds) -> bool:
    """In an object that was never closed, "1" may have been "10"."""
    return value.endswith(".") or (value.isdecimal() and int(value) * 10 <= bounds[1])


def _add_up(text: str, fields: dict[str, list[Field]], options: Options, bounds: Bounds) -> bool:
    values = (text[slice(*fields[letter][-1][1:])] for letter in options.letters if letter in fields)
    amounts = [_amount("", value[:REACH], bounds) for value in values]
    return all(one and one.value is not None for one in amounts) and (
        abs(sum(one.value or 0 for one in amounts if one) - 1) < 0.1
    )


def _outermost(
    text: str, answers: list[Field], stated: list[Field], options: Options
) -> tuple[list[Field], list[Field]]:
    """Keep the fields of the last answer's object: not a draft's, a rival's or the next question's."""
    end = own_end(text, min(answers + stated)[2], options)
    places = _places(text, [key for key, _, _ in answers + stated if key < end])
    answers, stated = (_shallowest(some, places) for some in (answers, stated))
    if len(answers) > 1 and places[answers[-1][0]][0] > 1 and len({text[a:b] for _, a, b in answers}) > 1:
        key = answers[-1][0]
        return [(key, key, key)], []  # one entry per option: an empty answer, so that prose is not tried
    if not answers:
        return [], stated if len({places[key] for key, _, _ in stated}) == 1 else []
    depth, home = places[answers[-1][0]]
    own = [field for field in stated if places[field[0]] == (depth, home)]
    if not own and len(stated) > 1:
        letter = f'"{text[answers[-1][1] : answers[-1][1] + 1]}"'
        own = [field for field in stated if letter in text[max(places[field[0]][1] - 8, 0) : field[0]][:40]]
    return answers, own or (stated if len(stated) == len(answers) == 1 else [])


def _shallowest(fields: list[Field], places: dict[int, tuple[int, int]]) -> list[Field]:
    fields = [field for field in fields if field[0] in places]
    depth = min((places[key][0] for key, _, _ in fields), default=0)
    return [field for field in fields if places[field[0]][0] == depth]


def _places(text: str, keys: list[int]) -> dict[int, tuple[int, int]]:
    """Return each key's depth and the offset of its object."""
    places, position = {}, 0
    opened: list[int] = []
    for key in sorted(keys):
        for token in _STRUCTURE.finditer(text, position, key):
            if token[0] in "{[":
                opened.append(token.start())
            elif token[0] in "}]" and opened:
                opened.pop()
        places[key], position = (len(opened), opened[-1] if opened else 0), key
    return places
