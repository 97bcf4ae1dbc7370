"""Dividing a sentence into tokens, to count and compare them. The text itself stays as it is."""

import re
from collections.abc import Callable
from pathlib import Path

import regex

from winnow_mt.errors import WinnowError
from winnow_mt.text.languages import Language

Segmenter = Callable[[str], list[str]]

# Moses's tokens, near enough: words with their hyphens, numbers, clitics, and each other sign.
TOKEN = r"\w++(?:-\w++|[.,]\d++)*+|'\w+|\.+|\S"
ASCII_TOKEN = re.compile(TOKEN, re.ASCII)
# These scripts have no spaces and no segmenter here: a word is taken to be five letters.
UNICODE_TOKEN = regex.compile(
    rf"[\p{{Thai}}\p{{Laoo}}\p{{Khmr}}\p{{Mymr}}\p{{Tibt}}]{{1,5}}|{TOKEN}"
)
SPACE = re.compile(r"\s")  # jieba counts one as a token


def words(text: str) -> list[str]:
    """`re` is the faster, but it would break a word at each combining mark."""
    return (ASCII_TOKEN if text.isascii() else UNICODE_TOKEN).findall(text)


def _moses(language: Language) -> Segmenter:
    from sacremoses import MosesTokenizer

    tokenizer = MosesTokenizer(language.base)
    return lambda text: tokenizer.tokenize(text, escape=False)


def _jieba(is_original: bool) -> Segmenter:
    if is_original:
        from jieba import cut
    else:
        from rjieba import cut
    return lambda text: list(filter(str.strip, cut(text)) if SPACE.search(text) else cut(text))


def _mecab() -> Segmenter:
    import fugashi
    import unidic_lite

    folder = Path(unidic_lite.DICDIR)
    # Unlike `Tagger`, this one never prefers another dictionary that happens to be installed.
    tagger = fugashi.GenericTagger(f'-Owakati -d "{folder}" -r "{folder / "mecabrc"}"')
    return lambda text: tagger.parse(text).split()


def _kytea(model: Path) -> Segmenter:
    from vaporetto import Vaporetto

    try:
        tokenizer = Vaporetto.create_from_kytea_model(model.read_bytes())
    except ValueError as error:
        raise WinnowError(f"{model} is not a binary KyTea model: {error}") from None
    return lambda text: " ".join(token.surface() for token in tokenizer.tokenize(text)).split()


def segmenter(language: Language, as_published: bool, kytea_model: Path | None) -> Segmenter:
    if language.base in ("zh", "yue"):
        return _jieba(as_published)
    if language.base == "ja":
        return _kytea(kytea_model) if kytea_model else _mecab()
    is_unspaced = language.base in ("th", "lo", "km", "my", "bo")
    return _moses(language) if as_published and not is_unspaced else words
