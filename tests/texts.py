"""Model-written parallel text for the tests."""

from winnow_mt.score import Pair

SENTENCES = [
    ("The train leaves at seven.", "Der Zug fährt um sieben Uhr ab."),
    ("My sister lives in a house by the sea.", "Meine Schwester wohnt in einem Haus am Meer."),
    ("We bought bread, cheese and apples.", "Wir haben Brot, Käse und Äpfel gekauft."),
    ("The museum is closed on Mondays.", "Das Museum ist montags geschlossen."),
    ("He forgot his umbrella at the office.", "Er hat seinen Regenschirm im Büro vergessen."),
    ("Nobody knows why the lights went out.", "Niemand weiß, warum das Licht ausging."),
    ("The children are playing in the garden.", "Die Kinder spielen gerade im Garten."),
    ("Please send me the report by Friday.", "Bitte schicken Sie mir den Bericht bis Freitag."),
]  # fmt: skip
ENGLISH, GERMAN = map(list, zip(*SENTENCES, strict=True))


def long_pair(sentences):
    """A paragraph whose sentences all differ, and its translation."""
    rows = [(i, *SENTENCES[i % len(SENTENCES)]) for i in range(sentences)]
    source = " ".join(f"{english[:-1]} ({100 + i})." for i, english, _ in rows)
    return Pair(source, " ".join(f"{german[:-1]} ({100 + i})." for i, _, german in rows))
