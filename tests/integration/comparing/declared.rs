//! With no `build` and `worker`, each side runs its own commit's kernels and peers on one program.

use std::fs;

use breakeven::model::{Change, Side};
use breakeven::suite::{self, Options};

use super::rig::{self, Rig, takes};
use crate::declared::peers::SHELL_PEER;
use crate::project::Finished;

const SUITE: &str = "[[bench]]
op = 'sum'
size = '4Ki'
threads = 1
variants = ['simd', 'mine']
kernels.mine = { shader = 'sum.wgsl', workgroups = 1 }
";

const SHADER: &str = "
@group(0) @binding(0) var<storage, read> values: array<f32>;
@group(0) @binding(1) var<storage, read_write> result: array<f32>;
@compute @workgroup_size(1)
fn main() {
    var sum = 0.0;
    for (var i = 0u; i < arrayLength(&values); i++) { sum += values[i]; }
    result[0] = sum;
}";

#[test]
fn each_side_has_its_own_shader_and_table() {
    let rig = Rig::new();
    rig.program("worker", &takes(100));
    rig.write("breakeven.toml", "suites = ['suite.toml']");
    rig.write("suite.toml", SUITE);
    rig.write("sum.wgsl", SHADER);
    rig.commit("kernel");
    let assert_all = |outcome| {
        let changes = rig.comparison().changes;
        assert_eq!(changes.len(), 2, "{changes:?}");
        for change in changes {
            assert_eq!((&*change.series.variant, change.outcome), ("mine", outcome));
            assert!(change.baseline_ns.is_some());
        }
    };

    fs::rename(rig.root.join("sum.wgsl"), rig.root.join("moved.wgsl")).unwrap();
    rig.write("suite.toml", &SUITE.replace("sum.wgsl", "moved.wgsl"));
    rig.run("compare --candidate-bin worker").exits(0);
    assert_all(Change::Unchanged);
    // Both verdicts have their opponent.
    for cases in [rig.stored().cases, rig.comparison().baseline_cases] {
        assert!(cases[0].series.iter().any(|series| series.id.side == Side::Cpu && series.is_ok()));
    }

    rig.write("moved.wgsl", &SHADER.replace("i = 0u", "i = 2048u"));
    rig.run("compare --candidate-bin worker").exits(3);
    assert_all(Change::Failed);
    assert_eq!(rig.builds(), 0);
}

#[test]
fn a_peer_has_its_own_script_and_borrows_an_ignored_interpreter() {
    let rig = Rig::new();
    rig.program("worker", "");
    rig.write("breakeven.toml", "suites = ['suite.toml']");
    let peer = "peers.mine.command = ['.venv/sh', 'peer.sh', 'sum']";
    rig.write("suite.toml", &format!("{}{peer}", rig::SUITE));
    rig.write(".venv/.gitignore", "*");
    std::os::unix::fs::symlink("/bin/sh", rig.root.join(".venv/sh")).unwrap();
    rig.write("peer.sh", SHELL_PEER);
    rig.commit("peer");
    rig.write("peer.sh", &SHELL_PEER.replace("7000", "21000"));
    rig.compare("--candidate-bin worker").exits(1);
    rig.assert_ratio(3.0);
    assert!(rig.comparison().notices[0].contains(".venv/sh"));
}

const PEER: &str = "peers.mine.command=['sh','peer.sh','sum']";

/// With no recipe, and a `peer.sh` that has become three times slower since this suite's commit.
fn with_slower_peer(suite: &str) -> Rig {
    let rig = Rig::new();
    rig.program("worker", "");
    rig.write("breakeven.toml", "suites = ['suite.toml']");
    rig.write("suite.toml", &suite.replace("64Ki", "1Ki"));
    rig.write("peer.sh", SHELL_PEER);
    rig.commit("peer");
    rig.write("peer.sh", &SHELL_PEER.replace("7000", "21000"));
    rig
}

#[test]
fn a_peer_from_the_command_line_has_its_own_script() {
    let rig = with_slower_peer(rig::SUITE);
    rig.compare(&format!("--candidate-bin worker --set {PEER}")).exits(1);
    rig.assert_ratio(3.0);
}

#[test]
fn python_path_leads_to_each_sides_own_files() {
    // As Python would, it takes its code from the path, whose first entry is breakeven's package.
    let peer = "peers.mine.command = ['sh', '-c', 'IFS=:; set -- $PYTHONPATH; sh $2/peer.sh sum']";
    let rig = with_slower_peer(&format!("{}{peer}", rig::SUITE));
    rig.write("packages/.gitignore", "*");
    let mut command = rig.command("compare --adapter none --candidate-bin worker");
    command.env("PYTHONPATH", format!("{0}:{0}/packages", rig.root.display()));
    Finished::from(command.output().unwrap()).exits(1);
    rig.assert_ratio(3.0);
    let [notice] = rig.comparison().notices.try_into().unwrap();
    assert!(notice.contains("lacks packages of PYTHONPATH"), "{notice}");
}

#[test]
fn a_renamed_bench_is_compared_with_its_former_self() {
    let rig = with_slower_peer(&format!("{}{PEER}", rig::SUITE));
    let suite = fs::read_to_string(rig.root.join("suite.toml")).unwrap();
    rig.write("suite.toml", &format!("{suite}\nname = 'total'\nformerly = 'sum'"));
    rig.compare("--candidate-bin worker --only total").exits(1);
    rig.assert_ratio(3.0);
    assert_eq!(rig.comparison().notices, [""; 0]);
}

#[test]
fn a_shard_may_leave_the_comparing_to_others() {
    let rig = with_slower_peer(&format!("{0}{PEER}\n{0}name = 'plain'\n", rig::SUITE));
    let suite = fs::read_to_string(rig.root.join("suite.toml")).unwrap();
    rig.write("suite.toml", &format!("{suite}{}name = 'new'\n{PEER}", rig::SUITE));
    rig.compare("--candidate-bin worker --shard 2/3").exits(0);
    rig.compare("--candidate-bin worker --shard 3/3").exits(0);
    assert_eq!(rig.change().outcome, Change::Added);
    // Here no other shard has anything either.
    let alone = rig.compare("--candidate-bin worker --shard 1/2 --only plain");
    alone.exits(3).complains("nothing to compare");
}

#[test]
fn a_weaker_check_of_a_custom_op_is_listed() {
    let load = |keys: &str, (file, text): (&str, &str)| {
        let folder = tempfile::tempdir().unwrap();
        let suite = format!("[[bench]]\nop = 'custom'\nsize = 4\n{PEER}\n{keys}");
        fs::write(folder.path().join("suite.toml"), suite).unwrap();
        fs::write(folder.path().join(file), text).unwrap();
        let (names, options) = (["suite.toml".into()], Options::default());
        let benches = suite::load_declarations(folder.path(), &names, &Vec::new(), &options, &[]);
        (benches.unwrap(), folder)
    };
    let kernel = "reference = { shader = 'sum.wgsl', workgroups = 1 }\ntolerance = 0.001";
    let (file, shader) = ("reference.file = 'sum.npy'", ("sum.wgsl", SHADER));
    let (looser, edited) = (kernel.replace("0.001", "0.5"), SHADER.replace("0u", "1u"));
    let raised = Some("had its relative tolerance raised from 0.001 to 0.5");
    let changed = Some("had its reference changed, or the file that holds it");
    for (earlier, later, edit) in [
        (load(kernel, shader), load(&looser, shader), raised),
        (load(&looser, shader), load(kernel, shader), None),
        (load(kernel, shader), load(kernel, ("sum.wgsl", &edited)), changed),
        (load(kernel, shader), load(file, ("sum.npy", "1")), changed),
        (load(file, ("sum.npy", "1")), load(file, ("sum.npy", "2")), changed),
        (load(file, ("sum.npy", "1")), load(file, ("sum.npy", "1")), None),
        (load(file, shader), load(file, ("sum.npy", "1")), None),
    ] {
        let notice = edit.map(|edit| format!("Bench \"custom\" {edit}."));
        assert_eq!(suite::loosenings(&earlier.0, &later.0), Vec::from_iter(notice));
    }
}

#[test]
fn a_peer_that_is_broken_in_the_baseline_takes_no_other_through_the_gate() {
    let rig = with_slower_peer(&format!(
        "{}{PEER}\npeers.mended.command = ['sh', 'mended.sh', 'sum']",
        rig::SUITE
    ));
    rig.write("mended.sh", SHELL_PEER);
    rig.compare("--candidate-bin worker").exits(1);
    let [notice] = rig.comparison().notices.try_into().unwrap();
    assert!(notice.contains("cannot run all of bench \"sum\""), "{notice}");
}

#[test]
fn a_peer_that_neither_side_runs_is_listed_and_fails_its_shard() {
    let absent = "name = 'absent'\npeers.gone.command = ['./nonesuch']";
    let rig = with_slower_peer(&format!("{0}{PEER}\n{0}{absent}", rig::SUITE));
    rig.compare("--candidate-bin worker --shard 2/2").exits(3).complains("nothing to compare");
    let [notice] = rig.comparison().notices.try_into().unwrap();
    assert!(notice.contains("Neither side runs gone"), "{notice}");
    assert!(!rig.stored().info.complete);
}

#[test]
fn a_folder_beneath_the_project_is_refused() {
    let rig = Rig::new();
    rig.write("bench/suite.toml", &format!("{}{PEER}", rig::SUITE));
    let mut command = rig.command("compare suite.toml --adapter none");
    let finished = Finished::from(command.current_dir(rig.root.join("bench")).output().unwrap());
    finished.exits(2).complains("run the command there");
}
