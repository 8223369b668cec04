"""One pass over a table, in a worker."""

import json

from gazetteer.data.analysers.content import Content, ContentOptions
from gazetteer.data.formats.table import Table


def analyse_content(table: Table, options: ContentOptions) -> Content:
    rows = sum(batch.num_rows for batch in table.batches())
    profile = {"rows": rows, "sampled": table.sampled, "estimated": False, "examined_rows": 0}
    lists: dict[str, list[str]] = {"columns": [], "keys": [], "samples": [], "tokens": []}
    return Content({}, rows, None, [], [], [], b"", json.dumps(profile | lists), [], [])
