"""What the letters of a text tell: which are prose, in which script, and how much they say."""

import re
from functools import cache

import regex

from winnow_mt.text.languages import Language

ADDRESS = r"(?:https?://|www\.)[!-~]+|(?<![\w.+-])[A-Za-z0-9_.+-]*@[A-Za-z0-9_][A-Za-z0-9_.@-]*"
# What a good translation may copy: addresses, hashtags, markup, code, file names and product codes.
VERBATIM = re.compile(
    rf"{ADDRESS}|#\w+|</?[A-Za-z][^<>\n]{{0,200}}>|`[^`\n]+`|\{{[!-z]*\}}|&\w+;"
    r"|(?<![A-Za-z0-9])[A-Za-z0-9]*(?:[0-9_/\\]|\.[a-z])[A-Za-z0-9_/\\.-]*",
    re.ASCII,
)
UNSPACED = r"\p{Hani}\p{Hira}\p{Kana}ー\p{Thai}\p{Laoo}\p{Khmr}\p{Mymr}\p{Tibt}"
WORD = regex.compile(rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+", regex.V1)
KANA = re.compile("[ぁ-ゖァ-ヺ]")
EAST_ASIAN = re.compile("[\u3040-\U0010ffff]+")
LETTERS_PER_HAN = 3  # what a Chinese character says, in letters of an alphabet


def is_untranslatable(text: str) -> bool:
    """Whether a text has no letter or digit outside its addresses."""
    return not any(character.isalnum() for character in re.sub(ADDRESS, "", text))


def is_name(prose: str) -> bool:
    """Whether a text is one word, or a few capitalised ones such as "Bank of America"."""
    words = WORD.findall(prose)
    if len(words) <= 1:
        return True
    lower = [word for word in words if word == word.lower()]
    is_sentence = bool(lower) and prose.rstrip().endswith((".", "!", "?"))
    has_particles_only = all(len(word) <= 3 for word in lower) and words[-1] not in lower
    return len(words) <= 6 and has_particles_only and not is_sentence


@cache
def script_patterns(language: Language) -> tuple[regex.Pattern[str], regex.Pattern[str]]:
    """Patterns for runs of the language's letters, and of any others."""
    native = "".join(rf"\p{{{script}}}" for script in language.unicode_scripts)
    foreign = rf"[\p{{L}}--[{native}\p{{Common}}]]+"
    return regex.compile(f"[{native}]+"), regex.compile(foreign, regex.V1)


def encodable(text: str, encoding: str) -> int:
    return len(text.encode(encoding, "ignore").decode(encoding))


def weight(letters: str) -> int:
    return len(letters) + (LETTERS_PER_HAN - 1) * sum(map(len, EAST_ASIAN.findall(letters)))
