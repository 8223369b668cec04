"""A new home's database, made once: to migrate takes longer than most tests do."""

import os
import shutil

import pytest

from gazetteer.core.db import migrations
from gazetteer.core.db.database import Database
from gazetteer.core.home import DATABASE_FILE


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("migrated") / DATABASE_FILE
    file.touch(mode=0o600)
    database = Database(file)
    migrations.upgrade(database)
    database.close()
    return file


@pytest.fixture
def new_home_path(tmp_path, migrated_file):
    """Where to open a new home on SQLite, or on the back ends chosen for the whole run."""
    folder = tmp_path / "home"
    if not os.environ.get("GAZETTEER_TEST_BACKENDS"):
        folder.mkdir(mode=0o700)
        shutil.copy(migrated_file, folder)
    return folder
