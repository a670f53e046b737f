import socket
import stat
from urllib.parse import urlsplit

import psycopg
import pytest

from sandbox.embedded.errors import EmbeddedError
from sandbox.embedded.postgres import run_postgres
from store.database import now


def value(url, query):
    with psycopg.connect(url) as connection:
        return connection.execute(query).fetchone()[0]


def execute(url, statement):
    with psycopg.connect(url) as connection:
        connection.execute(statement)


async def test_a_database_has_vectors_and_unicode(postgres):
    url = await postgres.create_database()
    execute(url, "CREATE EXTENSION vector")
    assert value(url, "SELECT '[0,3]'::vector <-> '[4,0]'") == 5
    assert value(url, "SELECT lower('ÉCLAIR 返金')") == "éclair 返金"
    assert value(url, "SHOW max_connections") == "200"


async def test_only_loopback_with_the_password_gets_in(postgres):
    assert value(postgres.url, "SHOW listen_addresses") == "127.0.0.1"
    assert value(postgres.url, "SHOW unix_socket_directories") == ""
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(postgres.url, password="wrong")


async def test_an_existing_database_is_kept(postgres):
    url = await postgres.create_database('odd "name"/1')
    execute(url, "CREATE TABLE t AS SELECT 7")
    assert await postgres.create_database('odd "name"/1') == url
    assert value(url, "TABLE t") == 7


async def test_temporary_data_outlives_a_restart_but_not_the_context():
    async with run_postgres() as server:
        url = await server.create_database()
        execute(url, "CREATE TABLE t AS SELECT 7")
        await server.stop()
        with pytest.raises(psycopg.OperationalError):
            psycopg.connect(url)
        await server.start()
        assert value(url, "TABLE t") == 7
        folder = server._folder
    assert not folder.exists()


async def test_kept_data_is_durable_and_private_and_a_failure_shows_the_log(tmp_path):
    async with run_postgres(tmp_path) as server:
        execute(server.url, "CREATE TABLE t AS SELECT 7")
    async with run_postgres(tmp_path) as server:
        assert value(server.url, "TABLE t") == 7
        assert value(server.url, "SHOW fsync") == "on"
    password = tmp_path / "postgres" / "password"
    assert password.read_text() == urlsplit(server.url).password
    assert stat.S_IMODE(password.stat().st_mode) == 0o600

    (tmp_path / "postgres" / "cluster" / "postgresql.conf").write_text("no_such_setting = 1")
    with pytest.raises(EmbeddedError, match="no_such_setting"):
        async with run_postgres(tmp_path):
            pass


async def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        port = squatter.getsockname()[1]
        with pytest.raises(EmbeddedError, match=f"Port {port} is in use"):
            async with run_postgres(port=port):
                pass


async def test_a_crash_keeps_what_was_committed_and_needs_recovery(tmp_path):
    async with run_postgres(tmp_path) as server:
        execute(server.url, "CREATE TABLE t AS SELECT 7")
        await server.crash()
        await server.start()
        assert value(server.url, "TABLE t") == 7
        assert "automatic recovery" in (tmp_path / "postgres" / "server.log").read_text()


async def test_the_pool_lends_no_connection_that_the_server_has_just_ended(postgres, pool):
    async with pool.connection() as connection:
        ended = connection.info.backend_pid
    assert value(postgres.url, f"SELECT pg_terminate_backend({ended}, 10000)")
    async with pool.connection() as connection:
        assert await now(connection)
        assert connection.info.backend_pid != ended
