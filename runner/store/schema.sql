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
    shards         TEXT NOT NULL,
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
    timeout_ns INTEGER NOT NULL,
    formerly   TEXT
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

-- What stays the same from run to run: one row for each line of a trend. An imported one
-- has its name as `bench`, and an empty `op`.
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
    workload   TEXT NOT NULL,
    unit       TEXT NOT NULL,
    direction  TEXT NOT NULL,
    UNIQUE (bench, params, variant, regime, machine_id, op, side, threads, settings, workload, unit,
            direction)
);

-- One series in one run.
CREATE TABLE measurements (
    key        INTEGER PRIMARY KEY,
    case_key   INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
    series_key INTEGER NOT NULL REFERENCES series,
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

-- The history, to which rows are only ever added. First, when and where points were measured.
CREATE TABLE occasions (
    key            INTEGER PRIMARY KEY,
    -- The id of a run or a shard, or a digest of what tells an imported occasion from others.
    id             TEXT NOT NULL UNIQUE,
    run_key        INTEGER REFERENCES runs,
    machine_id     TEXT NOT NULL,
    machine        TEXT NOT NULL,
    started        TEXT NOT NULL,
    commit_details TEXT,
    dirty          INTEGER NOT NULL,
    rules          TEXT NOT NULL,
    driver         TEXT NOT NULL,
    os             TEXT NOT NULL,
    compiler       TEXT NOT NULL
);

CREATE TABLE points (
    key          INTEGER PRIMARY KEY,
    series_key   INTEGER NOT NULL REFERENCES series,
    occasion_key INTEGER NOT NULL REFERENCES occasions,
    value        REAL NOT NULL,
    low          REAL,
    high         REAL,
    -- Counts equal readings in an imported file, so that each is kept, and kept once.
    repeat       INTEGER
);
CREATE UNIQUE INDEX imported_points ON points (series_key, occasion_key, value, repeat)
    WHERE repeat IS NOT NULL;

CREATE TABLE verdict_points (
    key          INTEGER PRIMARY KEY,
    occasion_key INTEGER NOT NULL REFERENCES occasions,
    bench        TEXT NOT NULL,
    params       TEXT NOT NULL,
    sweep        TEXT NOT NULL,
    verdict      TEXT NOT NULL,
    regime       TEXT,
    wins_from    REAL,
    wins_to      REAL,
    best_speedup REAL,
    crossovers   TEXT NOT NULL
);

-- What change-point detection found in a window of points. It may be emptied at any time.
CREATE TABLE kept_steps (digest INTEGER PRIMARY KEY, steps TEXT NOT NULL);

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
       r.id AS run, o.started, json_extract(o.commit_details, '$.hash') AS commit_hash,
       json_extract(o.commit_details, '$.branch') AS commit_branch, o.dirty,
       p.key AS position, p.value, p.low, p.high, s.unit, s.direction, o.driver, o.os, o.compiler
FROM points AS p
JOIN series AS s ON s.key = p.series_key
JOIN occasions AS o ON o.key = p.occasion_key
LEFT JOIN runs AS r ON r.key = o.run_key;

CREATE VIEW verdicts AS
SELECT r.id AS run, o.started, r.commit_hash, r.commit_branch, o.dirty, o.machine_id,
       v.bench, v.params, v.sweep, v.verdict, v.regime, v.wins_from, v.wins_to, v.best_speedup,
       v.crossovers
FROM verdict_points AS v
JOIN occasions AS o ON o.key = v.occasion_key
JOIN runs AS r ON r.key = o.run_key;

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
