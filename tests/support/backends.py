"""OpenSearch and a Dask cluster on loopback."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import urllib3

from tests.support.services import UNPRIVILEGED, free_port, missing, server_folder, wait_until


def settings_for(postgres=None, opensearch=None, dask=None):
    """The settings of a new home on the servers given."""
    settings = {}
    if postgres:
        settings["database_url"] = postgres.new_database()
    if opensearch:
        settings |= {"index_url": opensearch.url, "index_shards": 3}
    if dask:
        settings["scheduler_url"] = dask.url
    return settings


class OpenSearch:
    """conda-forge's build, in the prefix that GAZETTEER_TEST_PREFIX names."""

    def __init__(self, folder, heap):
        prefix = Path(os.environ.get("GAZETTEER_TEST_PREFIX", "/opt/gazetteer-services"))
        installed = prefix / "libexec" / "opensearch"
        if not installed.exists():
            missing("OpenSearch")
        (installed / "plugins").mkdir(exist_ok=True)
        config = shutil.copytree(installed / "config", folder / "config")
        options = (config / "jvm.options").read_text().splitlines()
        (config / "jvm.options").write_text(
            "\n".join(line for line in options if "logs/" not in line)
        )
        port = free_port()
        (config / "opensearch.yml").write_text(
            f"discovery.type: single-node\nnetwork.host: 127.0.0.1\nhttp.port: {port}\n"
            f"transport.port: {free_port()}\n"
            f"path.data: {folder}/data\npath.logs: {folder}/logs\n"
            "cluster.routing.allocation.disk.threshold_enabled: false\n"
            "indices.requests.cache.size: 0%\n"
            # With GAZETTEER_TEST_BACKENDS, every test leaves its indexes here.
            "cluster.max_shards_per_node: 10000\n"
        )
        if UNPRIVILEGED:
            for path in (config, *config.rglob("*")):
                os.chown(path, UNPRIVILEGED["user"], UNPRIVILEGED["group"])
        self.folder, self.url, self._program = (
            folder,
            f"http://127.0.0.1:{port}",
            installed / "bin" / "opensearch",
        )
        self._environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": str(prefix / "lib" / "jvm"),
            "OPENSEARCH_PATH_CONF": str(config),
            "OPENSEARCH_TMPDIR": str(folder),
            # A small heap means a test, where starting soon matters more than peak speed.
            "OPENSEARCH_JAVA_OPTS": f"-Xms{heap} -Xmx{heap}"
            + " -XX:TieredStopAtLevel=1" * (heap == "512m"),
        }

    def start(self):
        with (self.folder / "output").open("w") as log:
            self.process = subprocess.Popen(
                [self._program],
                cwd=self.folder,
                env=self._environment,
                stdout=log,
                stderr=log,
                **UNPRIVILEGED,
            )
        wait_until(self._is_ready, 230)

    def _is_ready(self):
        assert self.process.poll() is None, (self.folder / "output").read_text()[-3000:]
        with suppress(urllib3.exceptions.HTTPError):
            health = f"{self.url}/_cluster/health?wait_for_status=yellow&timeout=1s"
            return urllib3.request("GET", health, retries=False).status == 200

    def stop(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def running_opensearch(heap="512m"):
    with server_folder() as folder:
        server = OpenSearch(folder, heap)
        try:
            server.start()
            yield server
        finally:
            server.stop()


class Dask:
    def __init__(self, folder):
        self.folder, port = folder, free_port()
        self.url = f"tcp://127.0.0.1:{port}"
        self.workers = {}
        self.scheduler = self._start("scheduler", "--port", str(port))

    def _start(self, role, *arguments):
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        # Workers import the tests' own task functions.
        environment = os.environ | {
            "PYTHONPATH": str(Path(__file__).parents[2]),
            "TMPDIR": str(self.folder),
            # An idle cluster would otherwise watch itself, at the cost of every later test.
            "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
            "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "500ms",
            "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "5s",
        }
        with (self.folder / "output").open("a") as log:
            command = [sys.executable, "-m", "dask", role, *loopback, *arguments]
            return subprocess.Popen(command, env=environment, stdout=log, stderr=log)

    def add_workers(self, *names):
        import distributed

        for name in names:
            self.workers[name] = self._start(
                "worker", self.url, "--name", name, "--nthreads", "1", "--no-nanny"
            )
        with distributed.Client(self.url, set_as_default=False, timeout=120) as client:
            client.wait_for_workers(
                sum(worker.poll() is None for worker in self.workers.values()), timeout=120
            )


@contextmanager
def running_dask(*workers):
    with server_folder() as folder:
        cluster = Dask(folder)
        try:
            cluster.add_workers(*workers)
            yield cluster
        finally:
            for process in (*cluster.workers.values(), cluster.scheduler):
                process.kill()
                process.wait()


@pytest.fixture(scope="session")
def opensearch():
    with running_opensearch() as server:
        yield server


@pytest.fixture(scope="session")
def dask():
    with running_dask("east-1", "west-1") as cluster:
        yield cluster
