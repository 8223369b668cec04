"""Finds the folders that are one dataset of like files, such as images sorted by class."""

from collections import Counter, defaultdict
from collections.abc import Iterator

#: Fewer are a logo and some screenshots.
LEAST_FILES = 5


def collection_roots(root: str, alike: dict[str, int], others: dict[str, int]) -> dict[str, str]:
    """Takes how many of the like files, and of other data files, lie directly in each folder.

    Gives the collection that each folder of like files belongs to, if any. That is the outermost
    folder that holds mostly such files, and no other data below its top.
    """
    alike_within, others_within = _totals(root, alike), _totals(root, others)
    branches: dict[str, int] = defaultdict(int)
    for folder in alike_within:
        branches[folder.rpartition("/")[0]] += 1

    def is_collection(folder: str) -> bool:
        count, beside = alike_within[folder], others.get(folder, 0)
        if count < LEAST_FILES or count < beside or others_within[folder] > beside:
            return False
        # A source's own folder that has tables too is a lake, with several collections in it.
        is_lake = folder == root and beside > 0
        return not (is_lake and branches[folder]) and (folder in alike or branches[folder] > 1)

    roots = {}
    for folder in alike:
        found = [above for above in _upwards(root, folder) if is_collection(above)]
        if found:
            roots[folder] = found[-1]
    return roots


def possible_roots(root: str, alike: dict[str, int]) -> list[str]:
    """The folders that hold enough of the like files."""
    return [folder for folder, count in _totals(root, alike).items() if count >= LEAST_FILES]


def _totals(root: str, counts: dict[str, int]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for folder, count in counts.items():
        for above in _upwards(root, folder):
            totals[above] += count
    return totals


def _upwards(root: str, folder: str) -> Iterator[str]:
    while folder and len(folder) >= len(root):
        yield folder
        folder = folder.rpartition("/")[0]
