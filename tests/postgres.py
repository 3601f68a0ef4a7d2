"""A real PostgreSQL with pgvector on a private socket. Run as a script, it finds or installs the programs."""

import functools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psycopg
from psycopg import sql
from psycopg.conninfo import make_conninfo

MISSING = "no PostgreSQL with pgvector; set CODEMOOR_TEST_POSTGRES to its bin folder, or install micromamba"
_PLACES = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin")


def _installed():
    # Outside the checkout and the home folder, which the server's user may be unable to read.
    return Path(f"/var/tmp/codemoor-postgres-{os.getuid()}")


def _has_pgvector(programs):
    if not all((programs / name).exists() for name in ("pg_config", "initdb")):
        return False
    shared = subprocess.run([programs / "pg_config", "--sharedir"], capture_output=True, text=True).stdout.strip()
    return Path(shared, "extension", "vector.control").exists()


@functools.cache
def find_programs():
    if os.name == "nt":
        return None
    if chosen := os.environ.get("CODEMOOR_TEST_POSTGRES"):
        return Path(chosen) if _has_pgvector(Path(chosen)) else None
    places = [Path(found).resolve().parent] if (found := shutil.which("initdb")) else []
    places += [path for pattern in _PLACES for path in Path("/").glob(pattern)]
    if _installed().exists() and _installed().lstat().st_uid == os.getuid():
        places.append(_installed() / "bin")
    return next(filter(_has_pgvector, places), None)


def find_or_install_programs():
    installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if not find_programs() and installer and os.name != "nt" and "CODEMOOR_TEST_POSTGRES" not in os.environ:
        _installed().mkdir(exist_ok=True)
        if _installed().lstat().st_uid == os.getuid():
            (_installed() / "conda-meta").mkdir(exist_ok=True)
            (_installed() / "conda-meta" / "history").touch()
            options = ["-q", "-y", "-p", _installed(), "--override-channels", "-c", "conda-forge"]
            subprocess.run([installer, "install", *options, "postgresql", "pgvector"], stdout=sys.stderr, umask=0o022)
            find_programs.cache_clear()
    return find_programs()


class Database:
    """Owned by `admin`, who is no superuser, as on a managed service."""

    admin = "admin"
    guarded = "guarded"
    """The one role that must give its password."""

    def __init__(self, cluster, name):
        self.cluster, self.name = cluster, name

    def dsn(self, role=admin):
        return self.cluster.dsn(role, self.name)


class Cluster:
    """A context manager. Keyword arguments are server settings."""

    def __init__(self, **settings):
        self.programs = find_programs()
        self.settings = {"fsync": "off", "shared_buffers": "32MB", **settings}
        self._server = None
        self._databases = 0

    def __enter__(self):
        # A socket's path must be short.
        self.folder = Path(tempfile.mkdtemp(prefix="codemoor-pg-", dir="/tmp"))
        self._process = {"cwd": self.folder, "env": {"LC_ALL": "C"}}
        try:
            if os.getuid() == 0:
                shutil.chown(self.folder, "nobody")
                self._process |= {"user": "nobody", "group": 65534, "extra_groups": []}
            options = ["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
            subprocess.run([self.programs / "initdb", *options], check=True, stdout=subprocess.DEVNULL, **self._process)
            rules = self.folder / "data" / "pg_hba.conf"
            rules.write_text(f"local all {Database.guarded} scram-sha-256\n{rules.read_text()}")
            self.start()
            self.execute("CREATE EXTENSION vector", "template1")
            self.execute(f"CREATE ROLE {Database.admin} LOGIN CREATEROLE")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def dsn(self, role="postgres", database="postgres"):
        return make_conninfo(host=str(self.folder), port=5432, user=role, dbname=database)

    def execute(self, statement, database="postgres"):
        """As the superuser."""
        with psycopg.connect(self.dsn(database=database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def create_database(self):
        self._databases += 1
        name = f"team_{self._databases}"
        self.execute(f"CREATE DATABASE {name} OWNER {Database.admin}")
        return Database(self, name)

    def drop_database(self, database):
        """Drops the members' roles too."""
        self.execute(f"DROP DATABASE {database.name} WITH (FORCE)")
        for (role,) in self.execute("SELECT rolname FROM pg_roles WHERE rolname !~ '^(pg_.*|postgres|admin)$'"):
            self.execute(sql.SQL("DROP ROLE {}").format(sql.Identifier(role)))

    def start(self):
        if self._server:
            return
        settings = self.settings | {"listen_addresses": "", "unix_socket_directories": self.folder}
        command = [self.programs / "postgres", "-D", "data", *(f"--{key}={value}" for key, value in settings.items())]
        with (self.folder / "log").open("ab") as log:
            self._server = subprocess.Popen(command, stdout=log, stderr=log, **self._process)
        deadline = time.monotonic() + 60
        while psycopg.pq.PGconn.ping(self.dsn().encode()) != psycopg.pq.Ping.OK:
            if self._server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"PostgreSQL did not start:\n{(self.folder / 'log').read_text()}")
            time.sleep(0.02)

    def stop(self):
        self._end(signal.SIGINT)

    def kill(self):
        """Ends every server process with no checkpoint, so that the next start recovers from a crash."""
        self._end(signal.SIGQUIT)

    def _end(self, how):
        if self._server:
            self._server.send_signal(how)
            self._server.wait()
            self._server = None


if __name__ == "__main__" and not find_or_install_programs():
    print(f"Warning: {MISSING}", file=sys.stderr)
