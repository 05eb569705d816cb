-- Version 1. People's own queries should use the views, which later versions only extend.

CREATE TABLE runs (
    key            INTEGER PRIMARY KEY,
    id             TEXT NOT NULL UNIQUE,
    started        TEXT NOT NULL,
    seconds        REAL NOT NULL,
    complete       INTEGER NOT NULL,
    dirty          INTEGER NOT NULL,
    commit_hash    TEXT,
    commit_parents TEXT,
    commit_branch  TEXT,
    commit_time    TEXT,
    commit_subject TEXT,
    flags          TEXT NOT NULL,
    machine_id     TEXT NOT NULL,
    machine        TEXT NOT NULL,
    -- Last, because it is long, and SQLite reads a row from its start.
    ops            TEXT NOT NULL
);
CREATE INDEX runs_by_machine ON runs (machine_id, started);
CREATE INDEX runs_by_commit ON runs (commit_hash);

CREATE TABLE benches (
    key        INTEGER PRIMARY KEY,
    run_key    INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    suite      TEXT NOT NULL,
    line       INTEGER NOT NULL,
    template   TEXT NOT NULL,
    axes       TEXT NOT NULL,
    sweep      TEXT NOT NULL,
    decide     TEXT,
    margin     REAL NOT NULL,
    threshold  REAL NOT NULL,
    gate       INTEGER NOT NULL,
    timeout_ns INTEGER NOT NULL
);
CREATE INDEX benches_by_run ON benches (run_key);

CREATE TABLE cases (
    key          INTEGER PRIMARY KEY,
    run_key      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    bench        TEXT NOT NULL,
    params       TEXT NOT NULL,
    refined      INTEGER NOT NULL,
    versions     INTEGER NOT NULL,
    sweep_params TEXT NOT NULL,
    definition   TEXT NOT NULL,
    cost         TEXT NOT NULL,
    facts        TEXT NOT NULL,
    UNIQUE (run_key, bench, params)
);

-- What stays the same from run to run: one row for each line of a trend.
CREATE TABLE series (
    key        INTEGER PRIMARY KEY,
    bench      TEXT NOT NULL,
    params     TEXT NOT NULL,
    variant    TEXT NOT NULL,
    regime     TEXT NOT NULL,
    machine_id TEXT NOT NULL,
    op         TEXT NOT NULL,
    side       TEXT NOT NULL,
    threads    INTEGER NOT NULL,
    settings   TEXT NOT NULL,
    UNIQUE (bench, params, variant, regime, machine_id, op, side, threads, settings)
);

-- One series in one run.
CREATE TABLE measurements (
    key        INTEGER PRIMARY KEY,
    case_key   INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    series_key INTEGER NOT NULL REFERENCES series,
    -- The case's run, repeated so that a trend is read from one index alone.
    run_key    INTEGER NOT NULL,
    status     TEXT NOT NULL,
    reason     TEXT,
    median_ns  REAL,
    low_ns     REAL,
    high_ns    REAL,
    processes  INTEGER,
    samples    INTEGER,
    phases_ns  TEXT,
    kernel_ns  REAL,
    compile_ns REAL,
    answer     TEXT NOT NULL,
    metrics    TEXT NOT NULL
);
CREATE INDEX measurements_by_case ON measurements (case_key);
CREATE INDEX measurements_by_series
    ON measurements (series_key, run_key, median_ns, low_ns, high_ns);

CREATE TABLE blocks (
    measurement_key INTEGER NOT NULL REFERENCES measurements ON DELETE CASCADE,
    position        INTEGER NOT NULL,
    process         INTEGER NOT NULL,
    phases_ns       TEXT NOT NULL,
    -- Little-endian 32-bit floats.
    samples_ns      BLOB NOT NULL,
    cpu_ns          REAL,
    PRIMARY KEY (measurement_key, position)
) WITHOUT ROWID;

-- The baseline's timings are here alone, so that no query takes them for the run's own.
CREATE TABLE comparisons (
    run_key         INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    label           TEXT NOT NULL,
    baseline_commit TEXT,
    flags           TEXT NOT NULL,
    self_test       INTEGER NOT NULL,
    notices         TEXT NOT NULL,
    baseline_cases  TEXT NOT NULL
);

-- One series in one comparison.
CREATE TABLE outcomes (
    key          INTEGER PRIMARY KEY,
    run_key      INTEGER NOT NULL REFERENCES comparisons ON DELETE CASCADE,
    bench        TEXT NOT NULL,
    params       TEXT NOT NULL,
    variant      TEXT NOT NULL,
    side         TEXT NOT NULL,
    regime       TEXT NOT NULL,
    threads      INTEGER NOT NULL,
    outcome      TEXT NOT NULL,
    ratio        REAL,
    low          REAL,
    high         REAL,
    baseline_ns  REAL,
    candidate_ns REAL,
    rounds       INTEGER NOT NULL,
    noise        REAL,
    detectable   REAL,
    phase        TEXT,
    reason       TEXT,
    gated        INTEGER NOT NULL,
    accepted     TEXT
);
CREATE INDEX outcomes_by_run ON outcomes (run_key);

CREATE VIEW run_list AS
SELECT id AS run, started, seconds, complete, dirty,
       commit_hash, commit_branch, commit_time, commit_subject, flags, machine_id,
       json_extract(machine, '$.cpu.model') AS cpu,
       json_extract(machine, '$.adapter.name') AS adapter,
       json_extract(machine, '$.adapter.class') AS adapter_class,
       machine
FROM runs;

CREATE VIEW results AS
SELECT r.id AS run, r.started, r.commit_hash, r.commit_branch, r.dirty, s.machine_id,
       s.key AS series, s.bench, s.op, s.params, json_extract(s.params, '$.size') AS size,
       s.variant, s.side, s.regime, s.threads, s.settings,
       m.status, m.reason, m.median_ns, m.low_ns, m.high_ns, m.processes, m.samples,
       m.phases_ns, m.kernel_ns, m.compile_ns, m.answer, m.metrics, c.refined, c.cost, c.facts
FROM runs AS r
JOIN cases AS c ON c.run_key = r.key
JOIN measurements AS m ON m.case_key = c.key
JOIN series AS s ON s.key = m.series_key;

CREATE VIEW trends AS
SELECT s.key AS series, s.machine_id, s.bench, s.op, s.params,
       json_extract(s.params, '$.size') AS size, s.variant, s.side, s.regime, s.threads, s.settings,
       r.id AS run, r.started, r.commit_hash, r.commit_branch, r.dirty,
       m.median_ns, m.low_ns, m.high_ns
-- CROSS keeps the planner to this order, which is that of the index.
FROM series AS s
CROSS JOIN measurements AS m ON m.series_key = s.key
CROSS JOIN runs AS r ON r.key = m.run_key
WHERE m.median_ns IS NOT NULL;

CREATE VIEW changes AS
SELECT r.id AS run, r.started, r.commit_hash, r.commit_branch, r.dirty, r.machine_id,
       c.label AS baseline, json_extract(c.baseline_commit, '$.hash') AS baseline_hash, c.self_test,
       o.bench, o.params, json_extract(o.params, '$.size') AS size,
       o.variant, o.side, o.regime, o.threads, o.outcome, o.ratio, o.low, o.high,
       o.baseline_ns, o.candidate_ns, o.rounds, o.noise, o.detectable, o.phase, o.reason,
       o.gated, o.accepted
FROM runs AS r
JOIN comparisons AS c ON c.run_key = r.key
JOIN outcomes AS o ON o.run_key = r.key;
