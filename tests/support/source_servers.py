"""MariaDB, PgBouncer and an S3 server on loopback, for tests that scan them."""

import json
import subprocess
from contextlib import contextmanager, suppress

from tests.support.services import UNPRIVILEGED, find_program, free_port, server_folder, wait_until

S3_KEY, S3_SECRET = "testkey", "test-secret-4711"
_QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@contextmanager
def _running(command, folder, **user):
    with subprocess.Popen(command, cwd=folder, **_QUIET, **user) as process:
        try:
            yield process
        finally:
            process.kill()


def _eventually(process, attempt):
    def succeeds():
        assert process.poll() is None, "the server stopped"
        with suppress(Exception):
            return [attempt()]

    return wait_until(succeeds, 180)[0]


@contextmanager
def running_pgbouncer(postgres, size=1):
    """Yields its port.

    Clients take turns on `size` connections to each database, a transaction at a time.
    """
    import psycopg

    with server_folder() as folder:
        port = free_port()
        (folder / "users").write_text('"postgres" ""\n')
        (folder / "pool.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\npool_mode = transaction\ndefault_pool_size = "
            f"{size}\n"
        )
        with _running([find_program("pgbouncer"), "pool.ini"], folder, **UNPRIVILEGED) as process:
            _eventually(
                process,
                lambda: psycopg.connect(host="127.0.0.1", port=port, user="postgres").close(),
            )
            yield port


@contextmanager
def running_mysql(certificate=None):
    """Yields its port, and a cursor of its administrator.

    With a certificate from trustme, it offers TLS.
    """
    import pymysql

    with server_folder() as folder:
        port, own = (
            free_port(),
            ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M"],
        )
        install = [
            find_program("mariadb-install-db"),
            *own,
            "--auth-root-authentication-method=normal",
            "--skip-test-db",
        ]
        subprocess.run(install, cwd=folder, check=True, **_QUIET, **UNPRIVILEGED)
        serve = [
            find_program("mariadbd"),
            *own,
            "--bind-address=127.0.0.1",
            f"--port={port}",
            f"--socket={folder}/s",
        ]
        if certificate:
            certificate.private_key_and_cert_chain_pem.write_to_path(folder / "tls.pem")
            serve += [f"--ssl-cert={folder}/tls.pem", f"--ssl-key={folder}/tls.pem"]
        with _running(serve, folder, **UNPRIVILEGED) as process:
            connection = _eventually(
                process,
                lambda: pymysql.connect(host="127.0.0.1", port=port, user="root", autocommit=True),
            )
            with connection, connection.cursor() as cursor:
                yield port, cursor


@contextmanager
def running_s3():
    """SeaweedFS with the bucket `lake`. Yields its endpoint, and a client."""
    import s3fs

    with server_folder() as folder:
        credentials = [{"accessKey": S3_KEY, "secretKey": S3_SECRET}]
        identity = {
            "name": "tester",
            "credentials": credentials,
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        ports = {
            f"{part}.port{kind}": free_port()
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
        options = ports | {
            **dict.fromkeys(("ip", "ip.bind", "s3.ip.bind"), "127.0.0.1"),
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 16,
            "master.peers": "none",
            "dir": folder,
            "s3": "true",
            "s3.config": folder / "s3.json",
            "s3.port.iceberg": 0,
            "s3.localSocket": folder / "s3.sock",
            "filer.localSocket": folder / "filer.sock",
        }
        command = [
            find_program("weed"),
            "server",
            *(f"-{name}={value}" for name, value in options.items()),
        ]
        endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        client = s3fs.S3FileSystem(
            key=S3_KEY, secret=S3_SECRET, endpoint_url=endpoint, skip_instance_cache=True
        )
        with _running(command, folder) as process:
            _eventually(process, lambda: client.call_s3("create_bucket", Bucket="lake"))
            _eventually(process, lambda: client.pipe_file("lake/ready", b"x"))
            yield endpoint, client
