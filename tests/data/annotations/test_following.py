"""What people wrote outlasts moves, splits and merges."""

import os
import random
import shutil
from dataclasses import dataclass, field

import pytest
from sqlalchemy import select, update

from gazetteer.core.access.viewer import OWNER, Viewer
from gazetteer.core.errors import ForbiddenError, InputError
from gazetteer.core.monitors.monitor_store import ensure_monitor
from gazetteer.core.monitors.monitor_tables import monitors
from gazetteer.data.curation.annotate import Edit, annotate
from gazetteer.data.curation.bookmarks import list_bookmarks, set_bookmark
from gazetteer.data.curation.reviews import close_review, flag, review_queue
from gazetteer.data.dataset_page.show import show
from gazetteer.data.db_schema.catalog_tables import members, sources
from gazetteer.data.scan.moved_datasets import accept_move, follow_moves, list_moves
from gazetteer.data.scan.run_scan import scan
from gazetteer.data.scan.split_and_merge import list_rules, merge_datasets, split_cluster, undo_rule
from gazetteer.data.search.dataset_search import search_datasets
from gazetteer.demo.workbook import write_workbook
from tests.support.query_costs import queries_of
from tests.support.scanning import days

WORDS = Edit(
    description="What we sell.",
    add_tags=["gold"],
    owner="ada",
    team="Sales",
    deprecated="Use items.",
)


def fill(lake, *paths):
    for path in paths:
        lake.write(path, text=f"sku,label\n1,{path}\n2,other\n")


def regions(lake):
    fill(
        lake,
        *days(1, 3, "sales/region=eu/2024-01-{:02}.csv"),
        *days(1, 3, "sales/region=us/2024-01-{:02}.csv"),
    )
    lake.scan()


def watch(lake, key, column=""):
    with lake.home.write() as connection:
        row = {
            "subject_type": "dataset",
            "subject_id": key,
            "subject": "",
            "kind": "null_share",
            "column": column,
        }
        ensure_monitor(
            connection, row | {"low": None, "high": None, "author": "ada", "created_at": 0}
        )


def watched(lake, key):
    with lake.home.read() as connection:
        return set(
            connection.scalars(
                select(monitors.c.column).filter_by(subject_type="dataset", subject_id=key)
            )
        )


def write_everything(lake, wanted):
    key = annotate(lake.home, wanted, WORDS, viewer=OWNER).id
    set_bookmark(lake.home, key, viewer=OWNER)
    watch(lake, key, "sku")
    return key, flag(lake.home, key, "Prices.", viewer=OWNER).id


def assert_everything(lake, wanted, review):
    profile = show(lake.home, wanted, viewer=OWNER)
    said = profile.annotation
    assert (said.description, said.tags, said.owner, said.team) == (
        "What we sell.",
        ["gold"],
        "ada",
        "Sales",
    )
    assert (said.deprecated, watched(lake, profile.id)) == ("Use items.", {"sku"})
    assert [(one.id, one.dataset_id) for one in review_queue(lake.home, viewer=OWNER).reviews] == [
        (review, profile.id)
    ]
    assert [mark.id for mark in list_bookmarks(lake.home, viewer=OWNER).bookmarks] == [profile.id]
    assert [hit.path for hit in search_datasets(lake.home, "tag:gold", viewer=OWNER).results] == [
        profile.path
    ]


def copy_and_delete(old, new):
    if old.is_dir():
        shutil.copytree(old, new, copy_function=shutil.copyfile)
        shutil.rmtree(old)
    else:
        shutil.copyfile(old, new)
        old.unlink()


@pytest.mark.parametrize("move", [os.rename, copy_and_delete])
@pytest.mark.parametrize(
    ("old", "new"), [("products.csv", "product_list.csv"), ("sales", "takings")]
)
def test_everything_follows_a_move(lake, move, old, new):
    fill(lake, "products.csv", *days(1, 4))
    lake.scan()
    key, review = write_everything(lake, old)
    move(lake.folder / old, lake.folder / new)
    assert lake.scan().sources[0].held == 0
    assert len(lake.entries()) == 2
    assert_everything(lake, new, review)
    assert (show(lake.home, new, viewer=OWNER).id == key) == (move is os.rename)


def test_a_split_outlasts_the_renaming_of_its_folder(lake):
    regions(lake)
    split_cluster(lake.home, "sales", "region", viewer=OWNER)
    key, review = write_everything(lake, "region=us/{date}.csv")
    (lake.folder / "sales").rename(lake.folder / "takings")
    lake.scan()
    assert lake.sizes() == {"takings/region=eu/{date}.csv": 3, "takings/region=us/{date}.csv": 3}
    assert_everything(lake, key, review)


def test_files_that_are_archived_take_no_words_along(lake):
    fill(lake, *days(1, 9))
    lake.scan()
    annotate(lake.home, "sales", WORDS, viewer=OWNER)
    (lake.folder / "archive").mkdir()
    for path in days(1, 3):
        (lake.folder / path).rename(lake.folder / path.replace("sales", "archive"))
    lake.scan()
    assert [show(lake.home, name, viewer=OWNER).description for name in ("sales", "archive")] == [
        "What we sell.",
        None,
    ]


@pytest.mark.parametrize("doubt", ["changed", "two copies", "backup"])
def test_an_unsure_move_is_offered(lake, cli, doubt):
    fill(lake, "products.csv", "a.csv", "b.csv")
    text = (lake.folder / "products.csv").read_text()
    if doubt == "backup":
        lake.write("list.csv", text=text)
    lake.scan()
    _, review = write_everything(lake, "products.csv")
    lake.delete("products.csv")
    lake.write("list.csv", text=text + "3,new\n" * (doubt == "changed"))
    if doubt == "two copies":
        lake.write("spare.csv", text=text)
    lake.scan()
    assert show(lake.home, "list.csv", viewer=OWNER).description is None
    assert "list.csv" in cli("data", "moves").out
    if doubt == "two copies":
        assert cli.json("data", "move", "products.csv", "spare.csv", "--decline")["total"] == 1
    assert cli("data", "move", "products.csv", "list.csv").code == 0
    assert_everything(lake, "list.csv", review)
    assert list_moves(lake.home).total == 0


def test_datasets_that_stay_lost_cost_no_query_of_their_own(lake):
    names = ["apples", "beans", "cloves", "dates", "eggs", "figs"]
    fill(lake, *(f"{name}.csv" for name in names), *days(1, 9))
    lake.scan()
    for name in names:
        annotate(lake.home, f"{name}.csv", WORDS, viewer=OWNER)
    counts = []
    for lost in (names[:1], names[1:]):
        for name in lost:
            lake.delete(f"{name}.csv")
        fill(lake, f"new_{lost[0]}.csv")
        lake.scan()
        counts.append(len(queries_of(lake.home, lambda: follow_moves(lake.home))))
    assert counts[0] == counts[1]
    offers = [(offer.old.name, offer.new.name) for offer in list_moves(lake.home).offers]
    assert offers == [("apples.csv", "new_apples.csv")] + [
        (f"{name}.csv", "new_beans.csv") for name in names
    ]


def test_a_move_needs_a_vanished_dataset_and_opens_no_content(lake):
    fill(lake, "products.csv", "a.csv", "private.csv")
    (lake.folder / "private.csv").chmod(0o600)
    lake.scan()
    annotate(lake.home, "products.csv", WORDS, viewer=OWNER)
    with pytest.raises(InputError, match="still there"):
        accept_move(lake.home, "products.csv", "a.csv", viewer=OWNER)
    lake.delete("products.csv")
    lake.scan()
    with pytest.raises(ForbiddenError):
        accept_move(lake.home, "products.csv", "private.csv", viewer=Viewer("eve", "editor"))


def test_undoing_a_merge_gives_each_its_own_words_and_the_later_edits(lake):
    fill(lake, *days(1, 3), "old.csv")
    lake.scan()
    annotate(lake.home, "sales", Edit(description="Takings."), viewer=OWNER)
    _, review = write_everything(lake, "old.csv")
    rule = merge_datasets(lake.home, ["sales", "old.csv"], viewer=OWNER).rule
    merged = show(lake.home, "sales", viewer=OWNER)
    assert (merged.description, merged.annotation.deprecated) == ("Takings.\n\nWhat we sell.", None)
    assert "Some of its members are deprecated: Use items." in merged.problems
    annotate(
        lake.home, "sales", Edit(description=f"{merged.description}\n\nIn euros."), viewer=OWNER
    )
    undo_rule(lake.home, rule.id)
    sales = show(lake.home, "sales", viewer=OWNER)
    assert sales.annotation.statements() == {"description": "Takings.\n\nIn euros."}
    assert (watched(lake, sales.id), show(lake.home, "old.csv", viewer=OWNER).description) == (
        set(),
        "What we sell.\n\nIn euros.",
    )
    annotate(lake.home, "old.csv", WORDS, viewer=OWNER)
    assert_everything(lake, "old.csv", review)


def test_undoing_a_split_keeps_the_review_and_deprecates_only_the_piece(lake):
    regions(lake)
    whole = show(lake.home, "sales", viewer=OWNER).id
    review = flag(lake.home, whole, "Prices.", viewer=OWNER).id
    rule = split_cluster(lake.home, "sales", "region", viewer=OWNER).rule
    annotate(lake.home, "region=eu/{date}.csv", Edit(deprecated="Closed."), viewer=OWNER)
    close_review(lake.home, review, sensitive=False, viewer=OWNER)
    undo_rule(lake.home, rule.id)
    assert show(lake.home, whole, viewer=OWNER).annotation.statements() == {"sensitive": "yes"}
    assert [
        (one.dataset_id, one.reason) for one in review_queue(lake.home, viewer=OWNER).reviews
    ] == [(whole, "Prices.")]


def test_a_split_table_takes_no_more_words_and_names_its_pieces(lake):
    regions(lake)
    whole = show(lake.home, "sales", viewer=OWNER).id
    pieces = [
        piece.id for piece in split_cluster(lake.home, "sales", "region", viewer=OWNER).datasets
    ]
    assert [heir.id for heir in show(lake.home, whole, viewer=OWNER).heirs] == pieces
    assert [piece.id for piece in show(lake.home, pieces[0], viewer=OWNER).pieces] == pieces[1:]
    for write in (
        lambda *given: annotate(*given, WORDS, viewer=OWNER),
        lambda *given: flag(*given, "Why", viewer=OWNER),
        lambda *given: set_bookmark(*given, viewer=OWNER),
    ):
        with pytest.raises(InputError, match=r"(?s)region=eu.*region=us"):
            write(lake.home, whole)


@dataclass
class Said:
    """What should be known of one file."""

    description: str | None = None
    deprecated: bool = False
    tags: set = field(default_factory=set)
    reviews: set = field(default_factory=set)
    monitors: set = field(default_factory=set)


class Story:
    """Does things to a lake at random, and keeps its own account of them for each file."""

    def __init__(self, lake, seed):
        self.lake, self.home, self.chance = lake, lake.home, random.Random(seed)
        self.said = {path.stat().st_ino: Said() for path in lake.folder.rglob("*.csv")}

    def files(self, entry):
        with self.home.read() as connection:
            paths = connection.scalars(select(members.c.path).filter_by(dataset_id=entry.id))
            return [self.said[os.stat(path).st_ino] for path in paths]

    def edit(self, entry, word):
        deprecated = self.chance.choice([None, "", "Stale."])
        edit = Edit(
            description=self.chance.choice([None, word]), add_tags=[word], deprecated=deprecated
        )
        annotate(self.home, entry.id, edit, viewer=OWNER)
        for said in self.files(entry):
            said.description = edit.description or said.description
            said.deprecated = said.deprecated if deprecated is None else bool(deprecated)
            said.tags.add(word)

    def attach(self, entry, word):
        flag(self.home, entry.id, word, viewer=OWNER)
        watch(self.lake, entry.id, word)
        for said in self.files(entry):
            said.reviews.add(word)
            said.monitors.add(word)

    def close(self, entry, word):
        for review in self.reviews(entry)[:1]:
            close_review(self.home, review.id, sensitive=False, viewer=OWNER)
            for said in self.files(entry):
                said.reviews.discard(review.reason)

    def move(self, entry, word):
        old = self.chance.choice(sorted(self.lake.folder.iterdir()))
        old.rename(old.with_stem(word))
        self.lake.scan(list_only=True)

    def split(self, entry, word):
        if entry.kind == "cluster" and entry.members > 1:
            split_cluster(
                self.home, entry.id, "region" if "{region}" in entry.path else None, viewer=OWNER
            )

    def merge(self, entry, word):
        others = [other.id for other in self.lake.entries().values() if other.id != entry.id]
        if others:
            merge_datasets(self.home, [entry.id, self.chance.choice(others)], viewer=OWNER)

    def undo(self, entry, word):
        rules = list_rules(self.home).rules
        if rules:
            undo_rule(self.home, self.chance.choice(rules).id)

    def reviews(self, entry):
        return [
            review
            for review in review_queue(self.home, viewer=OWNER).reviews
            if review.dataset_id == entry.id
        ]

    def check(self):
        entries = self.lake.entries().values()
        assert sum(entry.members for entry in entries) == len(self.said)
        for entry in entries:
            files, written = self.files(entry), annotate(self.home, entry.id, Edit(), viewer=OWNER)
            assert set((written.description or "").split()) == {
                said.description for said in files
            } - {None}
            assert bool(written.deprecated) == all(said.deprecated for said in files)
            assert set(written.tags) == set().union(*(said.tags for said in files))
            assert watched(self.lake, entry.id) == set().union(*(said.monitors for said in files))
            reasons = sorted(review.reason for review in self.reviews(entry))
            assert reasons == sorted(set().union(*(said.reviews for said in files)))


@pytest.mark.parametrize("seed", [1, 4, 5])
def test_any_sequence_of_edits_moves_splits_merges_and_undoing(lake, seed):
    fill(lake, "products.csv", *days(1, 2, "returns/2024-01-{:02}.csv"))
    fill(
        lake,
        *days(1, 2, "sales/region=eu/2024-01-{:02}.csv"),
        *days(1, 2, "sales/region=us/2024-01-{:02}.csv"),
    )
    for number, path in enumerate(sorted(lake.folder.rglob("*.csv"))):
        os.utime(path, (number + 0.5, number + 0.5))
    lake.scan(list_only=True)
    story = Story(lake, seed)
    acts = [
        story.edit,
        story.edit,
        story.attach,
        story.close,
        story.move,
        story.split,
        story.merge,
        story.undo,
    ]
    for step in range(20):
        act, entry = story.chance.choice(acts), story.chance.choice(list(lake.entries().values()))
        print(act.__name__, entry.path)
        act(entry, f"word{chr(ord('g') + step)}")
        story.check()


@pytest.mark.parametrize("was_killed", [False, True])
def test_the_renaming_of_a_whole_source_is_offered(lake, was_killed):
    fill(lake, "products.csv")
    lake.scan()
    key, review = write_everything(lake, "products.csv")
    if was_killed:
        with lake.home.write() as connection:
            connection.execute(update(sources).values(listed_at=None))
    lake.folder = lake.folder.rename(lake.folder.with_name("pond"))
    lake.scan()
    scan(lake.home)
    [offer] = list_moves(lake.home).offers
    accept_move(lake.home, key, offer.new.id, viewer=OWNER)
    assert_everything(lake, "pond/products.csv", review)


def test_words_follow_the_sheets_of_a_renamed_workbook(lake):
    write_workbook(
        lake.folder / "report.xlsx",
        {"Costs": [["sku", "eur"], ["tea", 1]], "Staff": [["team"], ["x"]]},
    )
    lake.scan()
    _, review = write_everything(lake, "report.xlsx#Costs")
    (lake.folder / "report.xlsx").rename(lake.folder / "budget.xlsx")
    assert lake.scan().sources[0].held == 0
    assert list(lake.entries()) == ["budget.xlsx#Costs", "budget.xlsx#Staff"]
    assert_everything(lake, "budget.xlsx#Costs", review)


def test_the_pages_offer_a_move_and_lead_away_from_the_old_entry(lake, client):
    fill(lake, "products.csv", "a.csv", "b.csv")
    lake.scan()
    old = annotate(lake.home, "products.csv", WORDS, viewer=OWNER).id
    lake.delete("products.csv")
    fill(lake, "items.csv")
    lake.scan()
    new = lake.entries()["items.csv"].id
    assert "Has it moved to" in client.get(f"/data/datasets/{old}").text
    page = client.post(
        f"/data/datasets/{new}/move", data={"old": old, "accepted": True}, follow_redirects=True
    )
    assert "What we sell." in page.text
    left = client.get(f"/data/datasets/{old}").text
    assert (
        f'href="/data/datasets/{new}"' in left,
        f'href="/data/datasets/{old}/edit"' in left,
    ) == (True, False)
    refused = client.post(f"/data/datasets/{old}/edit", data={"description": "Typed in vain"})
    assert (refused.status_code, "Typed in vain" in refused.text) == (InputError.http_status, True)
