"""Seeded damage to the example files, of the kinds that typing does."""

import random
import re
from pathlib import Path

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.game"))
PIECES = [
    *"{}()[],;:=\n\n\"'#-+*/^%._“\\é\x00\u0301",
    *["->", "..", "==", "0", "1", "01", "1e9", "0.5", "1/0", '"a b"', "[]", "()", "{}", "true", "x", "A"],
    *["...", "....", "…", "..=", "**", "&&", "|", "!", "=>", "//", "/*", "²", "→", "1_0", "1e999999", "elif"],
    *(f" {word} " for word in ["if", "then", "else", "let", "for", "in", "not", "and", "by", "end", "reward", "show"]),
    *(f" {word} " for word in ["chance", "uniform", "choose", "together", "hidden", "seen by", "knows", "to"]),
    *(f"\n{word} " for word in ["game", "mdp", "players", "param", "node", "state", "start", "table", "policy"]),
]


def mutated(text, rng):
    parts = re.findall(r"\w+|->|\s+|.", text)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at, other = rng.randrange(len(parts)), rng.randrange(len(parts))
        parts[at] = rng.choice(["", rng.choice(PIECES), parts[at] + rng.choice(PIECES), parts[other], parts[at] * 2])
    return "".join(parts[: rng.randrange(len(parts))] if rng.random() < 0.05 else parts)


def mutants(count, seed):
    rng = random.Random(seed)
    texts = [path.read_text("utf-8") for path in EXAMPLES]
    return (mutated(rng.choice(texts), rng) for _ in range(count))


OPENINGS = [
    *["", "game ", "game\n", "game\nstart ", "game\nlet x = ", "game\nstart A {", "game\nstart A { x -> "],
    *["game\nstart chance {\n", "game\nstart (1, ", "mdp\ntable ", "mdp\npolicy p { ", "game\nstart if a then "],
]


def soups(count, seed, openings=OPENINGS):
    """A few tokens in any order, after an opening that leads the parser somewhere."""
    rng = random.Random(seed)
    for _ in range(count):
        yield rng.choice(openings) + rng.choice(["", " "]).join(rng.choices(PIECES, k=rng.randint(1, 8)))
