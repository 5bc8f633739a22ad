"""The tables of each gallery format, and the way from one format to the next."""

import sqlite3

#: Stored as SQLite's user_version. docs/internals.md describes each version.
FORMAT_VERSION = 5

APPLICATION_ID = int.from_bytes(b"gait")

# Files are checked against this very text, so any change to it is a new format.
FIRST_FORMAT = (
    "CREATE TABLE state (revision INTEGER NOT NULL)",
    "INSERT INTO state VALUES (0)",
    "CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE)",
    """CREATE TABLE walks (
        id INTEGER PRIMARY KEY,
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        origin BLOB
    )""",
    "CREATE INDEX walks_by_person ON walks (person)",
    """CREATE TABLE views (
        walk INTEGER NOT NULL REFERENCES walks ON DELETE CASCADE,
        camera TEXT NOT NULL,
        frames INTEGER NOT NULL,
        offset_s REAL,
        fingerprint BLOB NOT NULL,
        sketch BLOB NOT NULL,
        silhouettes BLOB NOT NULL,
        PRIMARY KEY (walk, camera)
    )""",
    "CREATE INDEX views_by_camera ON views (camera, fingerprint)",
    """CREATE TABLE bases (
        camera TEXT PRIMARY KEY,
        tag BLOB NOT NULL,
        arrays BLOB NOT NULL
    )""",
    """CREATE TABLE basis_people (
        camera TEXT NOT NULL REFERENCES bases ON DELETE CASCADE,
        person INTEGER NOT NULL REFERENCES people
    )""",
    """CREATE TABLE digests (
        id INTEGER PRIMARY KEY,
        camera TEXT NOT NULL REFERENCES bases ON DELETE CASCADE,
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        walks INTEGER NOT NULL,
        digest BLOB NOT NULL,
        UNIQUE (person, camera)
    )""",
    """CREATE TABLE parts (
        id INTEGER PRIMARY KEY REFERENCES digests ON DELETE CASCADE,
        template BLOB NOT NULL,
        networks BLOB NOT NULL
    )""",
    "CREATE TABLE models (method TEXT PRIMARY KEY, arrays BLOB NOT NULL)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    "PRAGMA user_version = 1",
)

# What formats 2 to 5 add. A file is read as it is, and gets them all at its first write.
_LATER_TABLES = (
    {"background": "CREATE TABLE background (tag BLOB NOT NULL, arrays BLOB NOT NULL)"},
    {
        "impostors": """CREATE TABLE impostors (
        walk INTEGER NOT NULL,
        person INTEGER NOT NULL,
        camera TEXT NOT NULL,
        frames INTEGER NOT NULL,
        silhouettes BLOB NOT NULL
    )""",
    },
    {
        # AUTOINCREMENT remembers the highest id that a walk ever had.
        "details": """CREATE TABLE details (
        walk INTEGER PRIMARY KEY AUTOINCREMENT REFERENCES walks ON DELETE CASCADE,
        segmenter TEXT,
        source TEXT,
        enrolled_s REAL
    )""",
        "kept_in": "CREATE TABLE kept_in (folder BLOB PRIMARY KEY)",
    },
    {
        "folder_details": """CREATE TABLE folder_details (
        folder BLOB PRIMARY KEY REFERENCES kept_in ON DELETE CASCADE,
        mount BLOB NOT NULL,
        days REAL NOT NULL
    )""",
        "identities": """CREATE TABLE identities (
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        identity TEXT NOT NULL,
        PRIMARY KEY (person, identity)
    )""",
        "jobs": """CREATE TABLE jobs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        name TEXT NOT NULL,
        new_name TEXT NOT NULL,
        former_names TEXT NOT NULL,
        identities TEXT NOT NULL,
        started_s REAL NOT NULL,
        in_calibration INTEGER NOT NULL
    )""",
        "job_folders": """CREATE TABLE job_folders (
        job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
        folder BLOB NOT NULL REFERENCES kept_in ON DELETE CASCADE
    )""",
        "job_views": """CREATE TABLE job_views (
        job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
        walk INTEGER NOT NULL,
        camera TEXT NOT NULL,
        frames INTEGER NOT NULL,
        silhouettes BLOB NOT NULL
    )""",
    },
)

# SQLite makes these tables itself, the last two on ANALYZE.
_OWN_STATEMENTS = """
    SELECT sql FROM sqlite_master WHERE sql NOT NULL AND NOT (
        type = 'table' AND name IN ('sqlite_sequence', 'sqlite_stat1', 'sqlite_stat4')
    )
"""


def has_its_formats_tables(sql: sqlite3.Connection) -> bool:
    """And nothing else: a trigger or a view would be someone else's code."""
    version = pragma(sql, "user_version")
    expected = {each for each in FIRST_FORMAT if each.startswith("CREATE")}
    expected |= {each for added in _LATER_TABLES[: version - 1] for each in added.values()}
    return version >= 1 and {row[0] for row in sql.execute(_OWN_STATEMENTS)} == expected


def has_table(sql: sqlite3.Connection, table: str) -> bool:
    """Whether the file's format has one of the later tables."""
    return any(table in added for added in _LATER_TABLES[: pragma(sql, "user_version") - 1])


def migrate(sql: sqlite3.Connection) -> None:
    """Move an earlier format to today's, as part of the caller's transaction."""
    while 0 < (version := pragma(sql, "user_version")) < FORMAT_VERSION:
        added = _LATER_TABLES[version - 1]
        for statement in added.values():
            sql.execute(statement)
        if "details" in added:
            sql.execute("INSERT INTO details (walk) SELECT id FROM walks")
        sql.execute(f"PRAGMA user_version = {version + 1}")


def mark_changed(sql: sqlite3.Connection) -> None:
    """Tell every reader, and drop the models that are fitted whole."""
    sql.execute("UPDATE state SET revision = revision + 1")
    sql.execute("DELETE FROM models")


def pragma(sql: sqlite3.Connection, name: str) -> int:
    """One of SQLite's numbers about the file."""
    return int(sql.execute(f"PRAGMA {name}").fetchone()[0])
