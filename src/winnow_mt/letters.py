"""What the letters of a text tell: which are prose, in which script, and how much they say."""

import re
from functools import cache

import regex

from winnow_mt.languages import Language

ADDRESS = r"(?:https?://|www\.)[!-~]+|(?<![\w.+-])[A-Za-z0-9_.+-]*@[A-Za-z0-9_][A-Za-z0-9_.@-]*"
# What a good translation may copy: addresses, hashtags, markup, code, file names and product codes.
VERBATIM = re.compile(
    rf"{ADDRESS}|#\w+|</?[A-Za-z][^<>\n]{{0,200}}>|`[^`\n]+`|\{{[!-z]*\}}|&\w+;"
    r"|(?<![A-Za-z0-9])[A-Za-z0-9]*(?:[0-9_/\\]|\.[a-z])[A-Za-z0-9_/\\.-]*",
    re.ASCII,
)
UNSPACED = r"\p{Hani}\p{Hira}\p{Kana}ー\p{Thai}\p{Laoo}\p{Khmr}\p{Mymr}\p{Tibt}"
EAST_ASIAN = re.compile("[\u3040-\U0010ffff]+")
LETTERS_PER_HAN = 3  # what a Chinese character says, in letters of an alphabet


def is_untranslatable(text: str) -> bool:
    """Whether a text has no letter or digit outside its addresses."""
    return not any(character.isalnum() for character in re.sub(ADDRESS, "", text))


@cache
def script_patterns(language: Language) -> tuple[regex.Pattern[str], regex.Pattern[str]]:
    """Patterns for runs of the language's letters, and of any others."""
    own = "".join(rf"\p{{{script}}}" for script in language.unicode_scripts)
    foreign = rf"[\p{{L}}--[{own}\p{{Common}}]]+"
    return regex.compile(f"[{own}]+"), regex.compile(foreign, regex.V1)


def encodable(text: str, encoding: str) -> int:
    return len(text.encode(encoding, "ignore").decode(encoding))


def weight(letters: str) -> int:
    return len(letters) + (LETTERS_PER_HAN - 1) * sum(map(len, EAST_ASIAN.findall(letters)))
