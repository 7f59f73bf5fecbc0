"""The manual's definitions of normalised, similar and overlapping text, and tables of text to try them on."""

import re

from harness import ROOT

_definitions = {}
exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/text.md").read_text(), re.DOTALL)[1], _definitions)
normalize, shingles, similar, overlap = map(_definitions.get, ["normalize", "shingles", "similar", "overlap"])

WORDS = ["the", "a", "card", "of", "pay", "42", "transfer", "pending", "money", "why", "is", "my"]
WORDS += ["Straße", "naïve", "cafe\u0301", "ﬁnal", "Ⅳ", "İstanbul", "ΟΔΟΣ", "漢字", "한국"]


def random_texts(rng, count):
    """With nulls, texts that normalise to nothing, and copies that are respelled or edited."""
    texts = []
    for _ in range(count):
        words = rng.choices(WORDS, k=rng.choice([1, 3, 12, 25]))
        if any(texts) and rng.random() < 0.45:
            words = rng.choice([text for text in texts if text]).split()
            if rng.random() < 0.6:
                words.insert(rng.randrange(len(words) + 1), rng.choice(WORDS))
        text = rng.choice([" ", ", ", "  "]).join(words) + rng.choice(["", "?", " …"])
        texts.append(rng.choices([text, text.upper(), None, "?!"], [12, 4, 1, 1])[0])
    return texts


def similar_pairs(texts, threshold=0.8, **shingle):
    """The similarity of each similar pair, with the later row first."""
    sets = [shingles(text, **shingle) for text in texts]
    scores = {(i, j): len(a & b) / len(a | b) for i, a in enumerate(sets) for j, b in enumerate(sets[:i]) if a and b}
    return {pair: score for pair, score in scores.items() if score >= threshold}


def firsts_of(count, pairs):
    """For each row, the first of those that a chain of pairs joins it with."""
    firsts = list(range(count))
    for a, b in pairs:
        low, high = sorted([firsts[a], firsts[b]])
        firsts = [low if first == high else first for first in firsts]
    return firsts


def equal_pairs(keys):
    first = {}
    return [(row, first.setdefault(key, row)) for row, key in enumerate(keys)]
