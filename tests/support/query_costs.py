"""How much of the database some work reads, whatever the machine's speed."""

from sqlalchemy import event


def queries_of(home, work):
    """Each query that `work` makes, with its parameters."""
    engine, asked = home.database.engine, []

    def note(connection, cursor, statement, parameters, *_):
        if statement.startswith(("SELECT", "WITH")):
            asked.append((statement, parameters))

    event.listen(engine, "before_cursor_execute", note)
    try:
        work()
    finally:
        event.remove(engine, "before_cursor_execute", note)
    return asked


def dearest_query(home, work):
    """The cost of the dearest query that `work` makes, and that query.

    On PostgreSQL the cost is the rows that it reads. On SQLite it is its steps, of which a row
    takes several.
    """
    asked = queries_of(home, work)
    cost = _steps if home.database.engine.dialect.name == "sqlite" else _rows
    with home.read() as connection:
        return max((cost(connection, *query), query[0]) for query in asked)


def _steps(connection, statement, parameters):
    steps, driver = [], connection.connection.driver_connection
    driver.set_progress_handler(lambda: steps.append(100), 100)
    driver.execute(statement, parameters).fetchall()
    driver.set_progress_handler(None, 0)
    return sum(steps)


def _rows(connection, statement, parameters):
    def read(node):
        own = node["Actual Rows"] + node.get("Rows Removed by Filter", 0)
        return max([own * node["Actual Loops"], *map(read, node.get("Plans", []))])

    explained = connection.exec_driver_sql(
        f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}", parameters
    )
    return read(explained.scalar()[0]["Plan"])
