import pytest

from gazetteer.core.errors import ForbiddenError, InputError
from gazetteer.core.viewer import Viewer
from gazetteer.data.knowledge.editing import Edit, annotate
from gazetteer.data.profile.show import show
from gazetteer.data.search.find import search_datasets
from gazetteer.data.teams.dashboard import dashboard, list_teams
from gazetteer.data.teams.definitions import Definition, remove_team, save_team

EDITOR = Viewer("eve", "editor", frozenset(["ours"]))


def names(home, team):
    return sorted(dataset.name for dataset in dashboard(home, team).datasets)


def test_a_team_is_owners_paths_searches_and_what_names_it(home, lake):
    for name in ("books/ledger.csv", "cookbooks/soup.csv", "owned.csv", "tagged.csv", "named.csv", "x/rates_eu.csv"):
        lake.write(name, "a\n1\n")
    for days_ago in (3, 2, 1):
        lake.sales(days_ago)
    lake.scan(list_only=True)
    for name, edit in {
        "owned": Edit(owner="Ana"),
        "tagged": Edit(add_tags=["tax"]),
        "named": Edit(team="money"),
    }.items():
        annotate(home, f"{name}.csv", edit)
    assert [team.name for team in list_teams(home).teams] == ["money"]
    paths = ("books", "rates_*.csv", f"{lake.folder}/sales")
    save_team(home, Definition(name="money", owners=("ana",), paths=paths, searches=("tag:tax",)))
    assert names(home, "money") == ["ledger.csv", "named.csv", "owned.csv", "rates_eu.csv", "sales", "tagged.csv"]
    assert "ledger.csv" in [result.name for result in search_datasets(home, "team:money").results]

    lake.watch("size", "sales", max=1)
    first = dashboard(home, "money").datasets[0]
    assert (first.name, first.failing) == ("sales", 1)
    assert first.trend == [file.stat().st_size for file in sorted(lake.folder.glob("sales/*"))]
    lake.folder.rename(lake.folder.with_name("away"))
    lake.failing()
    assert [source.reachable for source in dashboard(home, "money").sources] == [False]
    remove_team(home, "money")
    assert (names(home, "money"), search_datasets(home, "team:money").total) == (["named.csv"], 1)


def test_only_an_admins_rules_open_content_and_no_editor_can_bend_them(home, lake):
    lake.write("hr/pay.csv", "project\nzanzibar\nzanzibar\n").chmod(0o600)
    lake.scan()
    owner = show(home, "pay.csv").owner

    def is_open():
        by_page, by_search = show(home, "pay.csv", viewer=EDITOR), search_datasets(home, "zanzibar", viewer=EDITOR)
        assert by_page.values_hidden == (by_search.total == 0)
        return not by_page.values_hidden

    save_team(home, Definition(name="ours", searches=("zanzibar",)), viewer=EDITOR)
    assert names(home, "ours") == []
    save_team(home, Definition(name="ours", paths=("hr",), owners=(owner,), searches=("pay",)), viewer=EDITOR)
    assert (names(home, "ours"), is_open()) == (["pay.csv"], False)

    save_team(home, Definition(name="ours", owners=("eve",), searches=("tag:mine",)))
    annotate(home, "pay.csv", Edit(owner="eve", add_tags=["mine"]), viewer=EDITOR)
    assert (names(home, "ours"), is_open()) == (["pay.csv"], False)
    with pytest.raises(ForbiddenError):
        save_team(home, Definition(name="ours", paths=("hr",)), viewer=EDITOR)

    save_team(home, Definition(name="ours", paths=("hr",)))
    assert is_open()
    remove_team(home, "ours")
    assert not is_open()


@pytest.mark.parametrize(
    "fields",
    [
        {"name": " "},
        {"links": ["x javascript:alert(1)"]},
        {"paths": ["*a*a*a*a*b"]},
        {"searches": ["(open"]},
        {"owners": ["\0"]},
    ],
)
def test_a_bad_definition_is_refused(home, fields):
    with pytest.raises(InputError):
        save_team(home, Definition(**{"name": "ours"} | fields))
    assert list_teams(home).total == 0
