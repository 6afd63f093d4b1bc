-- Version 1. Times are in nanoseconds; a sum over lanes is REAL only where it does not fit an INTEGER.
-- Large values have tables of their own, so that a listing reads few pages.

CREATE TABLE application (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE experiment (
    id INTEGER PRIMARY KEY,
    application INTEGER NOT NULL REFERENCES application,
    name TEXT NOT NULL,
    UNIQUE (application, name)
) STRICT;

CREATE TABLE trial (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- never given out twice, since scripts keep it
    experiment INTEGER NOT NULL REFERENCES experiment,
    name TEXT NOT NULL,
    added INTEGER NOT NULL,               -- seconds since 1970
    notes TEXT NOT NULL DEFAULT '',
    trace ANY NOT NULL,                   -- the path: TEXT, or a BLOB if it is not UTF-8
    time_unit TEXT,                       -- if the user gave one
    files_stamp INTEGER NOT NULL,         -- changes when the trace's files do
    fingerprint TEXT NOT NULL,            -- changes when they hold another run
    format TEXT NOT NULL,
    ranks INTEGER NOT NULL,
    threads INTEGER NOT NULL,
    lanes INTEGER NOT NULL,
    duration_ns INTEGER,
    parallel_efficiency REAL,
    load_balance REAL,
    communication_efficiency REAL,
    UNIQUE (experiment, name)
) STRICT;

-- The user's own.
CREATE TABLE field (
    trial INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (trial, name)
) STRICT, WITHOUT ROWID;

-- The trace's own.
CREATE TABLE metadata (
    trial INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (trial, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE warning (
    trial INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    position INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (trial, position)
) STRICT, WITHOUT ROWID;

-- As in TAU, the node is the rank.
CREATE TABLE machine (
    trial INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    position INTEGER NOT NULL,
    node INTEGER,
    context INTEGER NOT NULL,
    thread INTEGER NOT NULL,
    is_gpu INTEGER NOT NULL,
    host INTEGER,
    label TEXT NOT NULL,
    PRIMARY KEY (trial, position)
) STRICT, WITHOUT ROWID;

-- Sums over all lanes, the largest exclusive time first.
CREATE TABLE function (
    trial INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    group_name TEXT,
    exclusive_ns ANY,
    inclusive_ns ANY,
    calls INTEGER,
    PRIMARY KEY (trial, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE user_event (
    trial INTEGER NOT NULL REFERENCES trial ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    unit TEXT,
    count INTEGER NOT NULL,
    min REAL,
    max REAL,
    mean REAL,
    stddev REAL,
    PRIMARY KEY (trial, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE thumbnail (
    trial INTEGER PRIMARY KEY REFERENCES trial ON DELETE CASCADE,
    png BLOB NOT NULL
) STRICT;

-- Each thread's profile and user events, in TAU's packed format.
CREATE TABLE profile (
    trial INTEGER PRIMARY KEY REFERENCES trial ON DELETE CASCADE,
    ppk BLOB NOT NULL
) STRICT;
