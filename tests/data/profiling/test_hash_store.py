from contextlib import closing

import numpy as np
import pytest

from gazetteer.data.profiling.column_scan import hash_store
from gazetteer.data.profiling.column_scan.coded_columns import Coding


@pytest.mark.parametrize("memory_bytes", [0, 40, 1000])
@pytest.mark.parametrize("rows", [None, 2, 6])
def test_hashes_come_back_from_memory_and_disk_alike(monkeypatch, memory_bytes, rows):
    monkeypatch.setattr(hash_store, "_MEMORY_BYTES", memory_bytes)
    with closing(hash_store.HashStore(2, row_limit=100)) as store:
        store.expect(3)
        store.add(0, np.array([[1, 2, 3], [7, 8, 9]], np.uint64))
        store.expect(4)
        store.add(0, np.array([[4, 5, 6, 7]], np.uint64))
        coding = Coding(np.array([1, 0, 1, 1]), np.array([1, 3]))
        store.add(1, np.array([[5, 8]], np.uint64), coding)
        assert store.read(0, rows).tolist() == [1, 2, 3, 4, 5, 6, 7][:rows]
        assert store.read(1, rows).tolist() == [7, 8, 9, 8, 5, 8, 8][:rows]
        assert store.read_kept([1]).tolist() == [[7, 8, 9, 5, 8]]
        assert store.count_repeats(1, np.array([5, 8], np.uint64)).tolist() == [0, 2]
