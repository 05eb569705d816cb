-- A database as the first release wrote it. Every later release must open it: do not edit.
PRAGMA foreign_keys = OFF;
PRAGMA application_id = 1114785142;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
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
INSERT INTO "benches" VALUES(1,1,'',0,'{"bench":"sum","op":"sum","params":{},"seed":18446744073709551615,"files":{"values":{"paths":["/data/é.csv"],"columns":[0,2],"header":true}},"variants":[],"threads":null,"upload":"mapped"}','[["size",[16384]],["above",[1.0]]]','size','16384',1.2,0.03,1,1500000000);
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
INSERT INTO "blocks" VALUES(1,0,1,'{"upload":60.1,"wait":42.6}',X'3333C8426666CD429A99CE42',NULL);
INSERT INTO "blocks" VALUES(1,1,0,'{"upload":60.1,"wait":41.6}',X'3333C8426666CB429A99CE42',250.5);
INSERT INTO "blocks" VALUES(1,2,1,'{"upload":60.1,"wait":42.6}',X'3333C8426666CD429A99CE42',NULL);
INSERT INTO "blocks" VALUES(2,0,1,'{"upload":60.1,"wait":42.6}',X'3333C8426666CD429A99CE42',NULL);
INSERT INTO "blocks" VALUES(2,1,0,'{"upload":60.1,"wait":41.6}',X'3333C8426666CB429A99CE42',250.5);
INSERT INTO "blocks" VALUES(2,2,1,'{"upload":60.1,"wait":42.6}',X'3333C8426666CD429A99CE42',NULL);
INSERT INTO "blocks" VALUES(3,0,1,'{"upload":60.1,"wait":42.6}',X'3333C8426666CD429A99CE42',NULL);
INSERT INTO "blocks" VALUES(3,1,0,'{"upload":60.1,"wait":41.6}',X'3333C8426666CB429A99CE42',250.5);
INSERT INTO "blocks" VALUES(3,2,1,'{"upload":60.1,"wait":42.6}',X'3333C8426666CD429A99CE42',NULL);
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
INSERT INTO "cases" VALUES(1,1,'sum','{"above":1.0,"size":16384}',0,4,'{"above":1.0}','{"bench":"sum","op":"sum","params":{"above":1.0,"size":16384},"seed":18446744073709551615,"files":{"values":{"paths":["/data/é.csv"],"columns":[0,2],"header":true}},"variants":[],"threads":null,"upload":"mapped"}','{"stored_bytes":64,"per_call_bytes":0,"result_bytes":0,"flops":16.0,"result_grows":false,"scattered":false}','{"nulls":3}');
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
INSERT INTO "measurements" VALUES(1,1,1,1,'ok',NULL,1.02198773848910306582e+02,9.34169909658089494576e+01,1.11806099385533414642e+02,2,9,'{"upload":59.80668265160184,"wait":42.39209119730846}',3.00000000000000044408e-01,NULL,'{"sum":-9223372036854775808}','{"error":1e-7}');
INSERT INTO "measurements" VALUES(2,1,2,1,'ok',NULL,1.02198773848910306582e+02,9.34169909658089494576e+01,1.11806099385533414642e+02,2,9,'{"upload":59.80668265160184,"wait":42.39209119730846}',3.00000000000000044408e-01,NULL,'{"sum":-9223372036854775808}','{"error":1e-7}');
INSERT INTO "measurements" VALUES(3,1,3,1,'ok',NULL,1.02198773848910306582e+02,9.34169909658089494576e+01,1.11806099385533414642e+02,2,9,'{"upload":59.80668265160184,"wait":42.39209119730846}',3.00000000000000044408e-01,NULL,'{"sum":-9223372036854775808}','{"error":1e-7}');
INSERT INTO "measurements" VALUES(4,1,4,1,'failed','wrong
answer',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'{}','{}');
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
INSERT INTO "runs" VALUES(1,'first','2026-01-02T00:00:00Z',0.0,0,0,'abc','["def"]',NULL,'2026-01-01T09:00:00+01:00','Don''t copy twice','["--set","above=1.0"]','m1','{"id":"m1","cpu":{"model":"","cores":0,"threads":0,"simd":"","cache_bytes":null},"memory_bytes":0,"adapter":{"name":"Test GPU","backend":"metal","class":"hardware","driver":"1.0","unified_memory":true,"timestamps":false,"limits":{"binding_bytes":4294967296,"workgroup_bytes":32768,"workgroup_threads":1024,"subgroups":[4,64]}},"environment":{"os":"","compiler":"","wgpu":"","breakeven":"","optimized":false,"load":0.0,"on_battery":null,"warnings":[]},"ceilings":{"cpu_bandwidth":0.0,"cpu_bandwidth_one_thread":0.0,"cpu_flops":0.0,"cpu_flops_one_thread":0.0,"gpu_bandwidth":null,"gpu_flops":null,"upload":null,"download":null,"submit_floor_ns":null}}','[{"name":"sum","about":"Adds","params":[{"name":"size","about":"Values","kind":{"count":{"min":0}},"default":null},{"name":"type","about":"Type","kind":{"choice":["f32"]},"default":"f32"},{"name":"above","about":"Bound","kind":{"number":{"min":null}},"default":null}],"inputs":[{"name":"values","about":"Column","kind":"numbers","per_call":false,"rows":"size"}],"variants":[{"name":"tree","about":"Folds","side":"gpu"}]}]');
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
INSERT INTO "series" VALUES(1,'sum','{"above":1.0,"size":16384}','tree','transfer','m1','sum','gpu',2,'{"upload":"mapped"}');
INSERT INTO "series" VALUES(2,'sum','{"above":1.0,"size":16384}','tree','resident','m1','sum','gpu',2,'{"upload":"mapped"}');
INSERT INTO "series" VALUES(3,'sum','{"above":1.0,"size":16384}','simd_mt','host','m1','sum','cpu',2,'{"upload":"mapped"}');
INSERT INTO "series" VALUES(4,'sum','{"above":1.0,"size":16384}','it''s "broken"','resident','m1','sum','gpu',2,'{}');
CREATE TABLE comparisons (
    run_key         INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    label           TEXT NOT NULL,
    baseline_commit TEXT,
    flags           TEXT NOT NULL,
    self_test       INTEGER NOT NULL,
    notices         TEXT NOT NULL,
    baseline_cases  TEXT NOT NULL
);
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
INSERT INTO "comparisons" VALUES(1,'main at def','{"hash":"def","parents":[],"branch":"main","time":"","subject":""}','["--baseline","def"]',0,'["A bench was removed."]','[]');
INSERT INTO "outcomes" VALUES(1,1,'sum','{"above":1.0,"size":16384}','tree','gpu','resident',2,'regressed',1.25,1.125,1.5,80.0,100.0,8,0.02,0.04,'wait',NULL,1,'It''s safer');
CREATE INDEX runs_by_machine ON runs (machine_id, started);
CREATE INDEX runs_by_commit ON runs (commit_hash);
CREATE INDEX benches_by_run ON benches (run_key);
CREATE INDEX measurements_by_case ON measurements (case_key);
CREATE INDEX measurements_by_series
    ON measurements (series_key, run_key, median_ns, low_ns, high_ns);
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
COMMIT;
