import pytest

from gazetteer.core.home import Home


@pytest.fixture(params=["embedded", pytest.param("servers", marks=pytest.mark.services)])
def home(request, tmp_path):
    """The core's tests are the contract that every back end meets."""
    options = {}
    if request.param == "servers":
        options["database_url"] = request.getfixturevalue("postgres").new_database()
    with Home(tmp_path / "home", workers=2, **options) as opened:
        yield opened
