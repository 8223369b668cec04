import re

import pytest

from gazetteer.data.scan import scheduled_scans
from tests.support.scanning import days

MARKUP = "<img src=x onerror=alert(1)>"


def by_region(lake):
    lake.write(
        *(
            path
            for region in ("eu", MARKUP.replace("=", " "))
            for path in days(1, 3, f"sales/region={region}/2024-01-{{:02}}.csv")
        )
    )


def test_the_api(lake, client):
    by_region(lake)
    lake.write("a.csv")
    lake.write("b.png", text="a picture")
    source = client.post(
        "/api/data/sources", json={"location": str(lake.folder), "excludes": ["*.tmp"]}
    ).json()
    assert (source["state"], source["excludes"]) == ("due", ["*.tmp"])
    scheduled_scans.rescan_due(lake.home)
    report = client.get(f"/api/data/sources/{source['id']}").json()
    assert (report["source"]["state"], report["source"]["unread"], report["skipped"]["total"]) == (
        "ok",
        7,
        1,
    )
    loose, cluster = (entry["id"] for entry in client.get("/api/data/datasets").json()["datasets"])
    inside = f"/api/data/clusters/{cluster}"
    assert client.get(inside).json()["axes"] == ["year", "month", "region", "date"]
    assert (
        client.get(f"{inside}/slices", params={"by": "date", "where": "region=eu"}).json()["total"]
        == 3
    )
    assert client.get(f"{inside}/members", params={"where": "date=2024-01-02"}).json()["total"] == 2
    assert client.get(f"{inside}/members", params={"where": "nonsense"}).status_code == 400
    assert client.get(f"/api/data/clusters/{loose}").status_code == 400
    assert client.get(f"/api/data/datasets/{loose}/history").json()["total"] == 1
    merged = client.post("/api/data/merges", json={"datasets": [cluster, "a.csv"]}).json()
    assert [(entry["id"], entry["members"]) for entry in merged["datasets"]] == [(cluster, 7)]
    assert client.delete(f"/api/data/cluster-rules/{merged['rule']['id']}").json()["total"] == 2
    assert client.delete(f"/api/data/sources/{source['id']}").status_code == 200
    assert client.get("/api/data/datasets").json()["total"] == 0


def test_a_count_of_one_is_in_the_singular(lake, client):
    lake.write(*days(1, 3, "sales/2024-01-{:02}.csv"))
    text = client.get(f"/data/sources/{lake.scan().sources[0].id}").text
    figures = re.findall(r"<strong>(\d+)</strong><span>(.*?)</span>", text)
    assert figures == [("1", "dataset"), ("3", "files")]


@pytest.mark.browser
def test_a_source_from_adding_to_removing(lake, site, page):
    by_region(lake)
    lake.write(f"{MARKUP}.png", text="a picture")
    page.on(
        "dialog",
        lambda dialog: dialog.accept() if dialog.type == "confirm" else pytest.fail("a script ran"),
    )
    page.goto(f"{site}/data/sources")
    for location in (lake.folder / "typo", lake.folder):
        page.get_by_label("Location").fill(str(location))
        page.get_by_role("button", name="Add and scan").click()
        page.get_by_text(
            "waiting to be scanned" if location == lake.folder else "No such file"
        ).wait_for()
    lake.scan()
    page.get_by_role("link", name="sales").wait_for()
    page.get_by_role("link", name="Skipped").click()
    page.get_by_text(f"{MARKUP}.png").wait_for()

    page.goto(f"{site}/data/datasets/{next(iter(lake.entries().values())).id}/members")
    page.get_by_role("link", name="By region").click()
    page.get_by_label("Split off eu").check()
    page.get_by_role("button", name="Split by region").click()
    page.get_by_role("heading", name="Now 2 datasets").wait_for()

    for file in list(lake.folder.rglob("*.csv")):
        file.unlink()
    page.goto(f"{site}/data/sources/{lake.scan().sources[0].id}")
    page.get_by_role("button", name="They are really gone").click()
    page.get_by_text("No dataset was found here.").wait_for()
    page.get_by_role("button", name="Remove source").click()
    page.get_by_text("No sources yet").wait_for()
