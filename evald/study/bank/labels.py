"""The letters and numbers that options are marked with."""

import re
import unicodedata
from functools import lru_cache

from evald.study.question import LETTERS

NUMBERS = tuple(map(str, range(1, 27)))
# Each in the form that `label_of` gives.
ALPHABETS: tuple[tuple[str, ...], ...] = (
    tuple(LETTERS),
    NUMBERS,
    ("0", *NUMBERS[:-1]),
    *map(tuple, ("АБВГДЕЖЗ", "ΑΒΓΔΕ", "アイウエオ", "甲乙丙丁戊", "가나다라마", "أبجده", "אבגדה", "กขคงจ")),
    ("الف", "ب", "ج", "د"),
)
_OTHER_LETTERS = "".join(letter for alphabet in ALPHABETS[3:-1] for letter in alphabet)
LABEL = rf"(?:[A-Za-zＡ-Ｚａ-ｚ{_OTHER_LETTERS}{_OTHER_LETTERS.lower()}]|الف|\d\d?)"
# "A.", "(a)", "A:", "A - ", "Ａ、", "①". Not "B-cell", "1.5", "1:100", "A.D." or "1 - 2 days".
MARK = (
    rf"(?:(?P<open>[(\[（【])(?P<enclosed>{LABEL})[)\]）】][.:]?"
    rf"|(?P<bare>{LABEL})(?P<close>[)）、]|[.:．：](?=\s)|(?<!\d)[.:．：](?![A-Za-z]\.)|(?<!\d) [-–—](?=\s))"
    r"|(?P<circled>[①-⑳]))"
)
PREFIX = re.compile(rf"{MARK}\s*")

# Organisms whose genus initial could pass for one of the first option letters.
_SPECIES = {
    "A": "baumannii fumigatus flavus niger israelii lumbricoides duodenale aegypti hydrophila",
    "B": "fragilis cereus anthracis pertussis burgdorferi henselae subtilis cepacia melitensis abortus "
    "microti malayi dermatitidis pseudomallei",
    "C": "diff difficile perfringens albicans tetani botulinum jejuni trachomatis diphtheriae neoformans "
    "pneumoniae psittaci burnetii glabrata auris parvum immitis sinensis acnes elegans",
    "D": "latum medinensis immitis fragilis melanogaster",
    "E": "coli faecalis faecium histolytica granulosus vermicularis cloacae chaffeensis corrodens",
    "F": "tularensis nucleatum necrophorum hepatica",
    "G": "lamblia vaginalis duodenalis",
    "H": "pylori influenzae ducreyi capsulatum nana",
}
SPECIES = re.compile(
    "|".join(rf"{genus}\. ?(?i:{'|'.join(names.split())})\b" for genus, names in _SPECIES.items())
)


@lru_cache(maxsize=4096)
def label_of(text: str) -> str:
    """Without its dress: "(b)" is "B", and "②" is "2"."""
    return unicodedata.normalize("NFKC", text).strip().strip("()[].:").upper()


def mark_label(mark: re.Match[str]) -> str:
    return label_of(mark["enclosed"] or mark["bare"] or mark["circled"])


@lru_cache(maxsize=4096)
def in_order(labels: tuple[str, ...]) -> tuple[str, ...] | None:
    """The labels in their alphabet's order, if they are its first ones, each once."""
    for alphabet in ALPHABETS:
        if len(labels) <= len(alphabet) and set(first := alphabet[: len(labels)]) == set(labels):
            return first
    return None
