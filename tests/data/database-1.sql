-- A database of format 1, frozen. Never make it again.
PRAGMA application_id = 1114785142;
PRAGMA user_version = 1;
PRAGMA foreign_keys = OFF;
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
    timeout_ns INTEGER NOT NULL,
    formerly   TEXT
);
INSERT INTO "benches" VALUES(1,1,'s.toml',1,'{"bench":"sum","op":"sum","params":{},"seed":1,"files":{},"variants":[],"threads":1,"upload":"mapped","idle_ns":null}','[["size",[4096]]]','size',NULL,1.2,0.03,0,120000000000,'total');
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
INSERT INTO "blocks" VALUES(1,0,0,'{"compute":31046.0}',X'008CF246',NULL);
INSERT INTO "blocks" VALUES(1,1,0,'{"compute":32909.0}',X'00970047',NULL);
INSERT INTO "blocks" VALUES(2,0,0,'{"download":78086.0,"encode":19969189.0,"upload":162263.0,"wait":146969.0}',X'CE4E9B4B',NULL);
INSERT INTO "blocks" VALUES(3,0,0,'{"download":62303.0,"encode":7794402.0,"wait":56234.0}',X'D67BF14A',NULL);
INSERT INTO "blocks" VALUES(4,0,0,'{"download":167610.0,"encode":5716171.0,"upload":122642.0,"wait":10790813.0}',X'1A27804B',NULL);
INSERT INTO "blocks" VALUES(5,0,0,'{"download":38808.0,"encode":190985.0,"wait":182913.0}',X'4084C948',NULL);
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
INSERT INTO "cases" VALUES(1,1,'sum','{"size":4096}',0,64,'{}','{"bench":"sum","op":"sum","params":{"size":4096},"seed":1,"files":{},"variants":[],"threads":1,"upload":"mapped","idle_ns":null}','{"stored_bytes":16384,"picked_bytes":null,"per_call_bytes":0,"result_bytes":8,"flops":4096.0,"result_grows":false,"scattered":false}','{}');
CREATE TABLE comparisons (
    run_key         INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    label           TEXT NOT NULL,
    baseline_commit TEXT,
    flags           TEXT NOT NULL,
    self_test       INTEGER NOT NULL,
    notices         TEXT NOT NULL,
    baseline_cases  TEXT NOT NULL
);
INSERT INTO "comparisons" VALUES(1,'this build',NULL,'["--self-test"]',1,'[]','[{"case":{"bench":"sum","op":"sum","params":{"size":4096},"seed":1,"files":{},"variants":[],"threads":1,"upload":"mapped","idle_ns":null},"sweep_params":{},"cost":{"stored_bytes":16384,"picked_bytes":null,"per_call_bytes":0,"result_bytes":8,"flops":4096.0,"result_grows":false,"scattered":false},"facts":{},"versions":64,"refined":false,"series":[{"id":{"variant":"simd_1t","side":"cpu","regime":"host","threads":1},"status":"ok","reason":null,"blocks":[{"process":0,"samples_ns":[39994.5],"phases_ns":{"compute":39940.0},"cpu_ns":null},{"process":0,"samples_ns":[36704.5],"phases_ns":{"compute":36634.0},"cpu_ns":null}],"kernel_ns":null,"compile_ns":null,"settings":{},"checked":{"answer":{"sum":2072.115966796875},"metrics":{}}},{"id":{"variant":"workgroup","side":"gpu","regime":"transfer","threads":1},"status":"ok","reason":null,"blocks":[{"process":0,"samples_ns":[11700500.0],"phases_ns":{"download":170935.0,"encode":574067.0,"upload":130434.0,"wait":10825064.0},"cpu_ns":null}],"kernel_ns":123585.0,"compile_ns":16762884.0,"settings":{"bounds_checks":"false","upload":"mapped"},"checked":{"answer":{"sum":2072.11572265625},"metrics":{}}},{"id":{"variant":"workgroup","side":"gpu","regime":"resident","threads":1},"status":"ok","reason":null,"blocks":[{"process":0,"samples_ns":[340909.0],"phases_ns":{"download":37456.0,"encode":140680.0,"wait":162773.0},"cpu_ns":null}],"kernel_ns":103605.0,"compile_ns":16762884.0,"settings":{"bounds_checks":"false","upload":"mapped"},"checked":{"answer":{"sum":2072.11572265625},"metrics":{}}},{"id":{"variant":"subgroup","side":"gpu","regime":"transfer","threads":1},"status":"ok","reason":null,"blocks":[{"process":0,"samples_ns":[8810187.0],"phases_ns":{"download":84426.0,"encode":8303941.0,"upload":94732.0,"wait":327088.0},"cpu_ns":null}],"kernel_ns":93699.0,"compile_ns":30605621.0,"settings":{"bounds_checks":"false","upload":"mapped"},"checked":{"answer":{"sum":2072.11572265625},"metrics":{}}},{"id":{"variant":"subgroup","side":"gpu","regime":"resident","threads":1},"status":"ok","reason":null,"blocks":[{"process":0,"samples_ns":[10698885.0],"phases_ns":{"download":68192.0,"encode":10537694.0,"wait":92999.0},"cpu_ns":null}],"kernel_ns":639545.0,"compile_ns":30605621.0,"settings":{"bounds_checks":"false","upload":"mapped"},"checked":{"answer":{"sum":2072.11572265625},"metrics":{}}}]}]');
CREATE TABLE kept_steps (digest INTEGER PRIMARY KEY, steps TEXT NOT NULL);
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
INSERT INTO "measurements" VALUES(1,1,2,'ok',NULL,3.19687859325310819256e+04,2.20341848421942704586e+04,4.63826223352232409544e+04,1,60,'{"compute":31968.785932531082}',NULL,NULL,'{"sum":2072.115966796875}','{}');
INSERT INTO "measurements" VALUES(2,1,3,'ok',NULL,2.03565079999999888247e+07,1.79275496604242548341e+07,2.31145597587627694004e+07,1,3,'{"download":78086.00383592329,"encode":19969189.980973247,"upload":162263.0079710629,"wait":146969.00721975527}',294860.0,48586083.0,'{"sum":2072.11572265625}','{}');
INSERT INTO "measurements" VALUES(3,1,4,'ok',NULL,7.9129389999999981374e+06,6.96875941995591111468e+06,8.98504308218994364107e+06,1,3,'{"download":62302.999999999985,"encode":7794401.999999998,"wait":56233.99999999999}',165557.0,48586083.0,'{"sum":2072.11572265625}','{}');
INSERT INTO "measurements" VALUES(4,1,5,'ok',NULL,1.67972360000000074499e+07,1.4792973458309562877e+07,1.90730510018732883036e+07,1,3,'{"download":167610.00000000006,"encode":5716171.000000002,"upload":122642.00000000006,"wait":10790813.000000006}',123084.0,65958518.0,'{"sum":2072.11572265625}','{}');
INSERT INTO "measurements" VALUES(5,1,6,'ok',NULL,4.12706000000000291019e+05,3.63461518554904439962e+05,4.68622491627736890203e+05,1,9,'{"download":38808.00000000003,"encode":190985.00000000012,"wait":182913.00000000015}',132538.0,65958518.0,'{"sum":2072.11572265625}','{}');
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
INSERT INTO "occasions" VALUES(1,'651e6587c173ac32398eb3cb34a4fa12',NULL,'','','','{"hash":"c0","parents":[],"branch":null,"time":"","subject":""}',0,'{}','','','');
INSERT INTO "occasions" VALUES(2,'35c6170f4e98c46cb8905d955035aa6c',NULL,'','','','{"hash":"c1","parents":[],"branch":null,"time":"","subject":""}',0,'{}','','','');
INSERT INTO "occasions" VALUES(3,'f770a54332a9ecb9cf560267719fd63b',NULL,'','','','{"hash":"c2","parents":[],"branch":null,"time":"","subject":""}',0,'{}','','','');
INSERT INTO "occasions" VALUES(4,'4d79fc7858958298fa36ac23646faead',NULL,'','','','{"hash":"c3","parents":[],"branch":null,"time":"","subject":""}',0,'{}','','','');
INSERT INTO "occasions" VALUES(5,'5cf93cad1953067443e5bd82139606fd',NULL,'','','','{"hash":"c4","parents":[],"branch":null,"time":"","subject":""}',0,'{}','','','');
INSERT INTO "occasions" VALUES(6,'62974fc97af7091e98b3a106e2b270c4',NULL,'','','','{"hash":"c5","parents":[],"branch":null,"time":"","subject":""}',0,'{}','','','');
INSERT INTO "occasions" VALUES(7,'01a2e770-258f-7449-9383-2b88250e5226',1,'1eee69fbe0ae','llvmpipe (LLVM 15.0.6, 256 bits), AMD EPYC','2027-01-05T20:00:16Z','{"hash":"ebded9638332fffafc7a6ddd785609fd96807254","parents":[],"branch":"main","time":"2027-01-05T20:00:15Z","subject":"Add a suite"}',0,'{"sum":{"formerly":"total","threshold":0.03,"gate":false}}','llvmpipe Mesa 22.3.6 (LLVM 15.0.6)','Linux (Debian GNU/Linux 12)','rustc 1.95.0 (59807616e 2026-04-14)');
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
INSERT INTO "outcomes" VALUES(1,1,'sum','{"size":4096}','simd_1t','cpu','host',1,'inconclusive',8.34384737655491703911e-01,NULL,NULL,3.83142026571088135829e+04,3.19687859325310819256e+04,1,NULL,NULL,NULL,'the rounds ended before it was cleared',0,NULL);
INSERT INTO "outcomes" VALUES(2,1,'sum','{"size":4096}','workgroup','gpu','transfer',1,'inconclusive',1.73979812828511626321e+00,NULL,NULL,1.17004999999999925491e+07,2.03565079999999888247e+07,1,NULL,NULL,NULL,'the rounds ended before it was cleared',0,NULL);
INSERT INTO "outcomes" VALUES(3,1,'sum','{"size":4096}','workgroup','gpu','resident',1,'inconclusive',2.32112939230116914761e+01,NULL,NULL,3.40909000000000232829e+05,7.9129389999999981374e+06,1,NULL,NULL,NULL,'the rounds ended before it was cleared',0,NULL);
INSERT INTO "outcomes" VALUES(4,1,'sum','{"size":4096}','subgroup','gpu','transfer',1,'inconclusive',1.90656974704396353637e+00,NULL,NULL,8.81018699999999441163e+06,1.67972360000000074499e+07,1,NULL,NULL,NULL,'the rounds ended before it was cleared',0,NULL);
INSERT INTO "outcomes" VALUES(5,1,'sum','{"size":4096}','subgroup','gpu','resident',1,'inconclusive',3.85746739029347793237e-02,NULL,NULL,1.06988849999999981372e+07,4.12706000000000291019e+05,1,NULL,NULL,NULL,'the rounds ended before it was cleared',0,NULL);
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
INSERT INTO "points" VALUES(1,1,1,1.0,NULL,NULL,1);
INSERT INTO "points" VALUES(2,1,2,1.0,NULL,NULL,1);
INSERT INTO "points" VALUES(3,1,3,1.0,NULL,NULL,1);
INSERT INTO "points" VALUES(4,1,4,2.0,NULL,NULL,1);
INSERT INTO "points" VALUES(5,1,5,2.0,NULL,NULL,1);
INSERT INTO "points" VALUES(6,1,6,2.0,NULL,NULL,1);
INSERT INTO "points" VALUES(7,2,7,3.19687859325310819256e+04,2.20341848421942704586e+04,4.63826223352232409544e+04,NULL);
INSERT INTO "points" VALUES(8,3,7,2.03565079999999888247e+07,1.79275496604242548341e+07,2.31145597587627694004e+07,NULL);
INSERT INTO "points" VALUES(9,4,7,7.9129389999999981374e+06,6.96875941995591111468e+06,8.98504308218994364107e+06,NULL);
INSERT INTO "points" VALUES(10,5,7,1.67972360000000074499e+07,1.4792973458309562877e+07,1.90730510018732883036e+07,NULL);
INSERT INTO "points" VALUES(11,6,7,4.12706000000000291019e+05,3.63461518554904439962e+05,4.68622491627736890203e+05,NULL);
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
INSERT INTO "runs" VALUES(1,'01a2e770-258f-7449-9383-2b88250e5226','2027-01-05T20:00:16Z',60.334302232,1,0,'ebded9638332fffafc7a6ddd785609fd96807254','[]','main','2027-01-05T20:00:15Z','Add a suite','[]','[{"id":"01a2e770-258f-7449-9383-2b88250e5226","part":1,"parts":2,"benches":[]}]','1eee69fbe0ae','{"id":"1eee69fbe0ae","cpu":{"model":"AMD EPYC","cores":2,"threads":2,"simd":"AVX-512","cache_bytes":33554432},"memory_bytes":25273532416,"adapter":{"name":"llvmpipe (LLVM 15.0.6, 256 bits)","backend":"vulkan","class":"software","driver":"llvmpipe Mesa 22.3.6 (LLVM 15.0.6)","unified_memory":true,"timestamps":true,"limits":{"binding_bytes":134217728,"workgroup_bytes":32768,"workgroup_threads":1024,"subgroups":[8,8]}},"environment":{"os":"Linux (Debian GNU/Linux 12)","compiler":"rustc 1.95.0 (59807616e 2026-04-14)","wgpu":"31.0.1","breakeven":"0.1.0","optimized":false,"load":1.0,"on_battery":null,"warnings":["This is a debug build, which slows the CPU side most. Build with --release.","Other programs were using 100% of the CPU at the start. Close them, or wait.","Other programs were using up to 100% of the CPU in 1 of 1 checks during the run. Close them, and run again."]},"ceilings":{"cpu_bandwidth":1522980671.8203638,"cpu_bandwidth_one_thread":1710411672.040711,"cpu_flops":171458063.95574677,"cpu_flops_one_thread":602498028.0177764,"gpu_bandwidth":656068836.2477256,"gpu_flops":42484289852.7237,"upload":8483320026.435136,"download":12215755259.9082,"submit_floor_ns":199868.0}}','[{"name":"sum","about":"The sum of a column; exact for integers","params":[{"name":"size","about":"Values","kind":{"count":{"min":0}},"default":null},{"name":"type","about":"The values'' type","kind":{"choice":["f32","i32","i64"]},"default":"f32"}],"inputs":[{"name":"values","about":"The column","kind":"numbers","per_call":false,"rows":"size"}],"variants":[{"name":"simd","about":"Several vector accumulators, over short runs","side":"cpu"},{"name":"workgroup","about":"Coalesced vector loads; a tree in workgroup memory","side":"gpu"},{"name":"subgroup","about":"Coalesced vector loads; subgroup shuffles","side":"gpu"}],"bindings":[{"name":"values","wgsl":"array<f32>, array<i32>","about":"`size` values; an i64 is a vec2u, low word first"},{"name":"result","wgsl":"array<f32>","about":"For f32: a zeroed slot for each workgroup. The op adds them up"},{"name":"result","wgsl":"array<vec2u>","about":"For integers: the same, in 64 bits, low word first"}]}]');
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
INSERT INTO "series" VALUES(1,'a','{}','','','','','',0,'{}','','','lower');
INSERT INTO "series" VALUES(2,'sum','{"size":4096}','simd_1t','host','1eee69fbe0ae','sum','cpu',1,'{}','389c41b7a22ec38ed43abd8fe36488b2','ns','lower');
INSERT INTO "series" VALUES(3,'sum','{"size":4096}','workgroup','transfer','1eee69fbe0ae','sum','gpu',1,'{"bounds_checks":"false","upload":"mapped"}','389c41b7a22ec38ed43abd8fe36488b2','ns','lower');
INSERT INTO "series" VALUES(4,'sum','{"size":4096}','workgroup','resident','1eee69fbe0ae','sum','gpu',1,'{"bounds_checks":"false","upload":"mapped"}','389c41b7a22ec38ed43abd8fe36488b2','ns','lower');
INSERT INTO "series" VALUES(5,'sum','{"size":4096}','subgroup','transfer','1eee69fbe0ae','sum','gpu',1,'{"bounds_checks":"false","upload":"mapped"}','389c41b7a22ec38ed43abd8fe36488b2','ns','lower');
INSERT INTO "series" VALUES(6,'sum','{"size":4096}','subgroup','resident','1eee69fbe0ae','sum','gpu',1,'{"bounds_checks":"false","upload":"mapped"}','389c41b7a22ec38ed43abd8fe36488b2','ns','lower');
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
INSERT INTO "verdict_points" VALUES(1,7,'sum','{}','size','no-gpu',NULL,NULL,NULL,NULL,'[]');
CREATE INDEX runs_by_machine ON runs (machine_id, started);
CREATE INDEX runs_by_commit ON runs (commit_hash);
CREATE INDEX benches_by_run ON benches (run_key);
CREATE INDEX measurements_by_case ON measurements (case_key);
CREATE INDEX outcomes_by_run ON outcomes (run_key);
CREATE UNIQUE INDEX imported_points ON points (series_key, occasion_key, value, repeat)
    WHERE repeat IS NOT NULL;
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
COMMIT;
