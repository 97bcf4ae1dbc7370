"""Model-written parallel text for the tests."""

from itertools import product

from winnow_mt.core.segment import Pair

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


def trilingual():
    """360 sentences in English, Chinese and Japanese, from one pattern."""
    people = [
        ("The teacher", "老师", "先生"),
        ("My sister", "我姐姐", "姉"),
        ("The doctor", "医生", "医者"),
        ("A student", "一个学生", "学生"),
        ("Our neighbour", "邻居", "隣人"),
        ("He", "他", "彼"),
    ]
    deeds = [
        ("bought", "买了", "買いました"),
        ("sold", "卖了", "売りました"),
        ("saw", "看到了", "見ました"),
    ]
    things = [
        ("a book", "一本书", "本"),
        ("apples", "苹果", "りんご"),
        ("a car", "汽车", "車"),
        ("flowers", "花", "花"),
        ("an umbrella", "雨伞", "傘"),
    ]
    times = [
        ("yesterday", "昨天", "昨日"),
        ("today", "今天", "今日"),
        ("last week", "上周", "先週"),
        ("last year", "去年", "去年"),
    ]
    return [
        {
            "en": f"{who[0]} {did[0]} {what[0]} {when[0]}!",
            "zh": f"{when[1]}，{who[1]}{did[1]}{what[1]}！",
            "ja": f"{when[2]}、{who[2]}は{what[2]}を{did[2]}！",
        }
        for who, did, what, when in product(people, deeds, things, times)
    ]
