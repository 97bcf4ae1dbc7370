"""What a chat model says about its translation: a preamble, or a note after it."""

import re

from winnow_mt.select.check import Check
from winnow_mt.text.languages import Language

TRANSLATION = (
    r"translat|übersetz|tradu[ciktzçs]|vertal|перев[оеё]д|переклад|překlad|tłumacz|çevir|terjemah"
    r"|翻译|翻譯|译文|譯文|[译譯][为為成]|翻訳|[和英]訳|語訳|訳文|訳す|번역|ترجم|अनुवाद|bản dịch"
)
NOTE = (
    r"notes?|n\.?b\.?|explanation|anmerkung|hinweis|remarque|nota|примечание|примітка"
    r"|注意?|註|[备備译譯訳][注註]|[译譯訳]者[注註]|注释|注釈|[说說説]明|解释|補足|참고|역주"
)
MENTION = re.compile(TRANSLATION, re.I)
# The opening words, up to a colon or the end of the first line.
LEAD = re.compile(r"[^\n:：]{0,160}(?:[:：]|(?=\n))")
ANNOUNCEMENT = re.compile(
    r"(?:sure|certainly|of course|okay|here(?: is|['’]s| are)|below is|hier ist|voici|aquí"
    r"|以下|下面|好的|当然|もちろん)\W?.*?[:：.!。！]",
    re.I,
)
LABEL = re.compile(rf"(?:\*\*)?(?:translator['’]s )?(?:{NOTE})(?:\*\*)? ?[:：]", re.I)
NOTE_START = re.compile(r"[\n(（\[【]\s*|[.!?。！？]\s*")
LABELLED_NOTE = re.compile(rf"(?:{NOTE_START.pattern}){LABEL.pattern}", re.I)


class Commentary(Check):
    def fails(self, text: str, is_truncated: bool) -> bool:
        return has_commentary(text, self.source, self.target_language)


def has_commentary(text: str, source: str, target: Language) -> bool:
    extra_lines = text.count("\n") > source.count("\n")
    extra_colons = _colons(text) > _colons(source)
    if extra_colons:
        if LABELLED_NOTE.search(text) and not _has_aside(source):
            return True
        lead = LEAD.match(text)
        if lead and lead[0].strip("*:： ").casefold() in _names(target):
            return True
        if lead and _is_about_translating(lead[0], source):
            return True
    if extra_lines:
        first, *_, last = text.split("\n")
        if first.endswith((":", "：")) and not source.partition("\n")[0].endswith((":", "：")):
            return True
        return _is_about_translating(first + last, source)
    announcement = ANNOUNCEMENT.match(text)
    return bool(announcement and _is_about_translating(text[: announcement.end() + 30], source))


def _colons(text: str) -> int:
    return text.count(":") + text.count("：")


def _names(language: Language) -> set[str]:
    native = {"zh": "中文", "ja": "日本語", "de": "deutsch", "fr": "français", "es": "español"}
    return {language.name.casefold(), native.get(language.base, language.name.casefold())}


def _has_aside(source: str) -> bool:
    return any(mark in source for mark in "※＊*")


def _is_about_translating(text: str, source: str) -> bool:
    return bool(MENTION.search(text)) and not MENTION.search(source) and "訳" not in source


CHECK = Commentary
