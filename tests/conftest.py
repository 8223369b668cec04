import os

import pytest

from gazetteer.core.home import Home

pytest_plugins = ["tests.support.services", "tests.support.commands", "tests.support.browser"]


@pytest.fixture(autouse=True, scope="session")
def _no_settings_from_outside(tmp_path_factory):
    for name in list(os.environ):
        if name.startswith("GAZETTEER_") and not name.startswith("GAZETTEER_TEST_"):
            del os.environ[name]
    os.environ["GAZETTEER_HOME"] = str(tmp_path_factory.mktemp("default-home"))


@pytest.fixture
def home(tmp_path):
    with Home(tmp_path / "home", workers=1) as opened:
        yield opened
