"""The tables. A format's number is the count of migrations that it has had; add one, and never edit one.

Each statement must suit both SQLite and PostgreSQL, where BLOB is read as BYTEA.
"""

MIGRATIONS = [
    [
        "CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE entries (
            id TEXT PRIMARY KEY, position INTEGER NOT NULL, source TEXT NOT NULL, language TEXT NOT NULL,
            body TEXT NOT NULL)""",
        "CREATE INDEX entries_by_position ON entries (position)",
        "CREATE INDEX entries_by_source ON entries (source)",
        "CREATE INDEX entries_by_language ON entries (language)",
        """CREATE TABLE changes (
            number INTEGER PRIMARY KEY, token TEXT NOT NULL, time TEXT NOT NULL, kind TEXT NOT NULL,
            summary TEXT NOT NULL, settings TEXT NOT NULL, undone INTEGER NOT NULL DEFAULT 0)""",
        # Each entry that a change touched, as it was before; no body where it did not exist.
        """CREATE TABLE history (
            change INTEGER NOT NULL, id TEXT NOT NULL, position INTEGER, body TEXT, PRIMARY KEY (change, id))""",
        """CREATE TABLE vectors (
            model TEXT NOT NULL, digest BLOB NOT NULL, vector BLOB NOT NULL, PRIMARY KEY (digest, model))""",
        "CREATE TABLE models (name TEXT PRIMARY KEY, body BLOB NOT NULL)",
    ],
]
FORMAT = len(MIGRATIONS)
TABLES = ("meta", "entries", "changes", "history", "vectors", "models")
