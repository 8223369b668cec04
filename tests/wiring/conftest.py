import pytest

from gazetteer.core.home import Home
from tests.support.filled import fill_home


@pytest.fixture(scope="package")
def filled(tmp_path_factory):
    with Home(tmp_path_factory.mktemp("home"), workers=1) as home:
        fill_home(home, tmp_path_factory.mktemp("input"))
        yield home
