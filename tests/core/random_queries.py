"""Seeded queries of the notes, and what they mean."""

from gazetteer.core.query import tree

VOCABULARY = [f"{letter}{number}" for letter in "abc" for number in range(70)]


def random_word(chance):
    return VOCABULARY[int(len(VOCABULARY) * chance.random() ** 3)]


def random_query(chance, depth=0):
    match chance.randrange(6 if depth > 2 else 10):
        case 0:
            return tree.Prefix("text", random_word(chance)[:2])
        case 1:
            return tree.Phrase(
                "text", (random_word(chance), random_word(chance)[:2]), chance.random() < 0.5
            )
        case 2:
            return tree.Range("day", chance.choice([None, -5, 10]), chance.choice([None, 20]))
        case 3:
            return tree.AnyOf("author", tuple(chance.sample("uvwxyz", chance.randrange(3))))
        case 4 | 5:
            return tree.Term("text", random_word(chance))
        case 6:
            return tree.Not(random_query(chance, depth + 1))
    kind = chance.choice([tree.And, tree.Or])
    return kind(tuple(random_query(chance, depth + 1) for _ in range(chance.randint(1, 3))))


def matches(node, row):
    text = f" {row['text']} "
    match node:
        case tree.Term(_, word):
            return f" {word} " in text
        case tree.Prefix(_, start):
            return f" {start}" in text
        case tree.Phrase(_, words, prefix):
            return f" {' '.join(words)}{'' if prefix else ' '}" in text
        case tree.Range(_, low, high):
            return row["day"] is not None and (low or -99) <= row["day"] <= (high or 99)
        case tree.AnyOf(_, values):
            return row["author"] in values
        case tree.Not(part):
            return not matches(part, row)
    return (all if isinstance(node, tree.And) else any)(matches(part, row) for part in node.parts)
