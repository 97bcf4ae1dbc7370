"""Character-level cleaning, after Moses's de-escaping and removal of non-printing characters."""

import re
import unicodedata

import regex

from winnow_mt.text.languages import Language

ENTITIES = {"bar": "|", "#124": "|", "lt": "<", "gt": ">", "quot": '"', "apos": "'", "amp": "&"}
ENTITIES |= {"bra": "[", "#91": "[", "ket": "]", "#93": "]"}
ENTITY = re.compile(f"&({'|'.join(ENTITIES)});")
# Other tools end a line at U+2028 and U+2029, so they go too.
NON_PRINTING = regex.compile(r"[\p{C}\u2028\u2029 ]+")
NON_PRINTING_BUT_JOINERS = regex.compile(r"[[\p{C}\u2028\u2029 ]--[\u200c\u200d]]+", regex.V1)
JOINING_SCRIPTS = {"Arab", "Beng", "Deva", "Gujr", "Guru", "Knda", "Mlym", "Orya", "Sinh", "Telu"}


def spells_with_joiners(language: Language) -> bool:
    """A space in the place of ZWJ or ZWNJ would break a Persian or Sinhala word in two."""
    return not JOINING_SCRIPTS.isdisjoint(language.scripts)


def clean_characters(text: str, keeps_joiners: bool = False) -> str:
    if "&" in text:
        text = ENTITY.sub(lambda match: ENTITIES[match[1]], text)
    if not text.isprintable() or "  " in text:
        text = (NON_PRINTING_BUT_JOINERS if keeps_joiners else NON_PRINTING).sub(" ", text)
    return unicodedata.normalize("NFC", text.strip())
