import gc
import os

import pytest

from gazetteer.core.home import DATABASE_FILE, Home, home_path

pytest.register_assert_rewrite("tests.support")

from tests.support.backends import settings_for  # noqa: E402

# As the command line and the workers do. A test process holds every library's objects.
gc.set_threshold(50_000)

pytest_plugins = [
    "tests.support.services",
    "tests.support.backends",
    "tests.support.new_homes",
    "tests.support.commands",
    "tests.support.scanning",
    "tests.support.browser",
    "tests.support.models",
    "tests.support.news",
    "tests.support.plugins",
]


@pytest.fixture(autouse=True, scope="session")
def _no_settings_from_outside(tmp_path_factory):
    for name in list(os.environ):
        if name.startswith("GAZETTEER_") and not name.startswith("GAZETTEER_TEST_"):
            del os.environ[name]
    os.environ["GAZETTEER_HOME"] = str(tmp_path_factory.mktemp("default-home"))
    # Loading a model takes seconds, so only the tests that ask for one get it.
    os.environ["GAZETTEER_MEANING_MODEL"] = os.environ["GAZETTEER_NAMES_MODEL"] = "none"


@pytest.fixture(autouse=True, scope="session")
def _chosen_backends(request, _no_settings_from_outside):
    """With GAZETTEER_TEST_BACKENDS=postgres,opensearch,dask (or some of them), every home uses
    those servers.
    """
    chosen = os.environ.get("GAZETTEER_TEST_BACKENDS", "").split(",")
    servers = {name: request.getfixturevalue(name) for name in chosen if name}
    open_home = Home.__init__

    def open_on_servers(self, path=None, **options):
        file = home_path(path) / "gazetteer.toml"
        if not file.exists() and not (file.parent / DATABASE_FILE).exists():
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            file.write_text(
                "".join(f"{key} = {value!r}\n" for key, value in settings_for(**servers).items())
            )
        open_home(self, path, **options)

    with pytest.MonkeyPatch.context() as patch:
        if servers:
            patch.setattr(Home, "__init__", open_on_servers)
        yield


@pytest.fixture
def home(new_home_path):
    with Home(new_home_path, workers=1) as opened:
        yield opened


def pytest_collection_modifyitems(items):
    # The longest test mostly waits. Run last, it would leave the other core idle.
    items.sort(key=lambda item: item.path.name != "test_failures_at_scale.py")
