"""What makes a scan read a file again."""

import json
import os
import subprocess
import time

from gazetteer.core.access.viewer import OWNER
from gazetteer.core.home import Home
from gazetteer.data.dataset_page.show import show
from gazetteer.data.scan.run_scan import scan
from tests.support.commands import GAZETTEER


def test_a_rewrite_that_keeps_size_and_time(tmp_path):
    file = tmp_path / "lake" / "t.csv"
    file.parent.mkdir()
    with Home(tmp_path / "home", workers=1) as home:
        for names in (["a", "b"], ["c", "d"]):
            file.write_text(",".join(names) + "\n1,2\n")
            os.utime(file, (1e9, 1e9))
            scan(home, [str(file.parent)])
            assert [column.name for column in show(home, "t.csv", viewer=OWNER).columns] == names


def test_a_full_temporary_folder_does_not_make_a_file_unreadable(tmp_path):
    file = tmp_path / "lake" / "wide.csv"
    file.parent.mkdir()
    # More distinct cells than the analysis keeps in memory.
    rows = (",".join([str(number)] * 30) for number in range(200_000))
    file.write_text("\n".join([",".join(f"c{n}" for n in range(30)), *rows]))
    command = [*GAZETTEER, "--home", tmp_path / "home", "data", "scan", file.parent, "--json"]
    cramped = subprocess.run(
        ["bash", "-c", 'ulimit -f 8000; exec "$@"', "-", *command],
        capture_output=True,
        text=True,
        check=True,
    )
    scanned = json.loads(cramped.stdout)
    assert (scanned["failed"], scanned["postponed"]) == (0, 1)
    time.sleep(1)
    with Home(tmp_path / "home", workers=1) as home:
        scan(home, [str(file.parent)])
        assert show(home, "wide.csv", viewer=OWNER).rows == 200_000
