"""SQL for the fields of an audit row. SQLite uses an index on an expression only if it is spelt just as it is here."""

import sqlite3


def field_sql(name: str) -> str:
    """Return the expression for one field of `entry`. It is NULL in a row that is no longer JSON."""
    return f"CASE WHEN json_valid(entry) THEN json_extract(entry, '$.{name}') END"


def table_by_fields(connection: sqlite3.Connection) -> str:
    """Return the table for a FROM clause, through the index of fields. A backup in an older format has none."""
    indexed = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'audit_by_fields'").fetchone()
    return "audit INDEXED BY audit_by_fields" if indexed else "audit"
