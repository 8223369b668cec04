import psycopg
import pytest

from gazetteer.data.lineage.following import follow_logs
from gazetteer.data.scan import scan
from tests.support.lineage import pairs, sources
from tests.support.services import running_postgres

WORK = [
    "SET log_statement = 'all'",
    "CREATE SCHEMA mart",
    "CREATE TEMP TABLE recent AS\nSELECT * FROM orders WHERE note <> 'it''s; done'",
    "CREATE TABLE mart.totals AS SELECT who, sum(amount) AS total FROM recent GROUP BY 1",
    "CREATE VIEW best AS SELECT who AS winner FROM mart.totals WHERE total > 100",
]


@pytest.mark.services
def test_postgresqls_own_log_and_views_meet_its_scanned_tables(home):
    with running_postgres() as server:
        with psycopg.connect(server.url(), autocommit=True) as connection:
            connection.execute("CREATE TABLE orders (who text, amount int, note text)")
            for statement in WORK:
                connection.execute(statement)
            connection.execute("INSERT INTO mart.totals SELECT who, amount FROM orders WHERE amount > %s", [5])
            with pytest.raises(psycopg.errors.UndefinedTable):
                connection.execute("INSERT INTO missing SELECT * FROM orders")
        assert follow_logs(home, [server.folder / "log"]).unparsed == 0
        scan(home, [server.url()])
    database = f"postgresql://127.0.0.1:{server.port}/postgres/"
    found = {pair.replace(database, "/") for pair in pairs(home)}
    assert found == {"/public.orders > /mart.totals", "/mart.totals > /public.best"}
    assert [origin.rpartition(".")[2] for origin in sources(home, "mart.totals").values()] == ["who", "amount"]
