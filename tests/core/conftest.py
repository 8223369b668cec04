import pytest

from gazetteer.core.home import Home
from tests.support.backends import settings_for


@pytest.fixture(params=["embedded", pytest.param("servers", marks=pytest.mark.services)])
def home(request, tmp_path):
    """The core's tests are the contract that every back end meets.

    A module's `SERVERS` names those it concerns.
    """
    wanted = getattr(request.module, "SERVERS", ["postgres"]) if request.param == "servers" else []
    options = settings_for(**{name: request.getfixturevalue(name) for name in wanted})
    is_on_sqlite = "database_url" not in options
    path = request.getfixturevalue("new_home_path") if is_on_sqlite else tmp_path / "home"
    with Home(path, workers=2, **options) as opened:
        yield opened
