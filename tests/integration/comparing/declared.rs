//! With no `build` and `worker`, each side runs its own commit's kernels and peers on one program.

use std::fs;

use breakeven::model::{Change, Side};

use super::rig::{self, Rig, takes};
use crate::declared::peers::SHELL_PEER;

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
