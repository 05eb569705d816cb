//! Outside programs as variants. Tests of Python peers pass where `python3` lacks their packages.

use std::process::Command;

use serde_json::{Value, json};

use crate::baseline::scratch::Scratch;
use crate::faults::{eventually, is_alive};
use crate::project::{Finished, Project};

/// The protocol with no library. It claims 7 µs a call, and copies `$1` as its sum.
pub const SHELL_PEER: &str = r#"
while read -r line; do
    case $line in
    *'"hello"'*) reply='{"side": "cpu", "about": "on '$OMP_NUM_THREADS'"}' ;;
    *'"plan"'*) reply='{}' ;;
    *'"check"'*)
        [ "$1" != hangs ] || { sleep 600 & echo $! >hung.pid; wait; }
        folder=${line#*'"folder":"'}; folder=${folder%%'"'*}
        cp "$folder/../reference/$1.npy" "$folder/sum.npy"; reply=null ;;
    *'"sample"'*) reply='{"phases_ns": {"compute": 7000}}' ;;
    *) reply=null ;;
    esac
    echo "{\"ok\": $reply}"
done
"#;

const SUM: &str = "[[bench]]\nop = 'sum'\nsize = '300K'\nthreads = 1\n";

pub fn has_packages(names: &str) -> bool {
    let import = Command::new("python3").args(["-c", &format!("import {names}")]).output();
    import.is_ok_and(|output| output.status.success())
}

fn only(project: &Project, variant: &str) -> Value {
    project.results(json!({ "variant": variant })).remove(0)
}

#[track_caller]
fn assert_ends(project: &Project, variant: &str, status: &str, cause: &str) {
    let result = only(project, variant);
    assert!(result["status"] == status && result["reason"].to_string().contains(cause), "{result}");
}

#[test]
fn any_program_is_timed_and_judged_and_its_faults_are_its_own() {
    let peers = "timeout = '5s'
        peers.right.command = ['sh', 'peer.sh', 'sum']
        peers.wrong.command = ['sh', 'peer.sh', 'tolerance']
        peers.hangs.command = ['sh', 'peer.sh', 'hangs']
        peers.absent.command = ['./nonesuch']";
    let project =
        Project::new().with("s.toml", &format!("{SUM}{peers}")).with("peer.sh", SHELL_PEER);
    project.run("run s.toml --adapter none").exits(3);
    let right = only(&project, "right");
    assert_eq!([&right["side"], &right["counts_for"], &right["regime"]], ["peer", "cpu", "host"]);
    assert!((right["median_ns"].as_f64().unwrap() - 7000.0).abs() < 1.0);
    assert_eq!(right["settings"]["peer"], "on 1");
    assert_eq!(only(&project, "simd_1t")["status"], "ok");
    assert_ends(&project, "wrong", "failed", "wrong answer");
    assert_ends(&project, "hangs", "failed", "hung");
    assert_ends(&project, "absent", "skipped", "there is no program");

    let hung = std::fs::read_to_string(project.path("hung.pid")).unwrap();
    eventually(|| !is_alive(hung.trim()));
    assert!(!project.left_temporary_files());
    let page = std::fs::read_to_string(project.path("reports/latest/index.html")).unwrap();
    assert!(page.contains("Variants on the CPU") && page.contains("peer: on 1"));
}

#[test]
fn each_side_of_a_comparison_runs_its_own_commit_s_peer() {
    let (repository, program) = (Scratch::empty(), Project::new());
    let suite = format!("{SUM}variants = 'mine'\npeers.mine.command = ['sh', 'peer.sh', 'sum']");
    repository.write("bench/s.toml", &suite);
    repository.write("bench/peer.sh", SHELL_PEER);
    repository.commit("first");
    repository.write("bench/peer.sh", &SHELL_PEER.replace("7000", "14000"));
    let mut compare = program.command("compare bench/s.toml --adapter none");
    Finished::from(compare.current_dir(&repository.root).output().unwrap()).exits(1);
}

#[test]
fn a_bad_peer_is_refused_before_anything_runs() {
    for (peer, cause) in [
        ("peers.dukdb = {}", "did you mean `duckdb`?"),
        ("peers.p.command = 'python3 p.py'", "a list of the program and its arguments"),
        ("peers.p.command = []", "empty list"),
        ("peers.simd = {}", "has a variant `simd`"),
        ("peers.p.command = ['sh', '-c', 'echo oops >&2; exit 1']", "oops"),
        ("peers.p.command = ['cat']", "reply makes no sense"),
    ] {
        let project = Project::new().with("s.toml", &format!("{SUM}{peer}"));
        project.run("check s.toml --adapter none").exits(2).complains(cause).complains("s.toml:");
    }
}

#[test]
fn the_example_runs_and_the_embedded_peers_are_right_on_their_ops() {
    if !has_packages("numpy, duckdb, pyarrow") {
        return;
    }
    let benches = [
        "op = 'sum'\ntype = ['i32', 'i64']",
        "op = 'filter'\ntype = ['f32', 'i32', 'i64', 'f64']\noutput = ['count', 'values']",
        "op = 'filter'\nabove = 0.1\nbelow = 0.7\noutput = 'values'",
        "op = 'hash_join'\nbuild = 1000\nduplicates = 3",
        "op = 'group_by'\ngroups = 100\ntype = ['i32', 'i64']",
        "op = 'l2'\ndim = 5\nqueries = 3",
    ];
    let benches = benches
        .iter()
        .enumerate()
        .map(|(name, keys)| format!("[[bench]]\nname = '{name}'\n{keys}\n"));
    let defaults = "[defaults]\nsize = '140K'\nvariants = ['numpy', 'duckdb']\n\
                    peers = { numpy = {}, duckdb = {} }\n";
    let suite = defaults.to_owned() + &benches.collect::<String>();
    let project = Project::new().with_folder("examples/python-peer").with("ops.toml", &suite);
    project.run("run suite.toml ops.toml --adapter none --set size=140K").exits(0);
    let ran = |name| project.results(json!({ "variant": name, "status": "ok" })).len();
    assert_eq!([ran("blas"), ran("numpy"), ran("duckdb")], [1, 16, 15]);
}

/// Its "device" holds arrays in boxes, so that a step which is left out shows.
const DEVICE_PEER: &str = "
import sys
from breakeven import Call, Peer, serve

class Boxes:
    def upload(self, array): return [array.copy()]
    def download(self, box): return box[0]
    def wait(self): pass
    def kernel_ns(self, run): return 1234

def no_device(): raise OSError('no CUDA device')

print('chatter')
peer = Peer('boxes', no_device if 'lacking' in sys.argv else Boxes)

@peer.op('l2')
def distances(case):
    [vectors] = case.inputs['vectors']
    def run(queries):
        [queries] = queries
        return [((vectors[:, None] - queries) ** 2).sum(2) if 'raises' not in sys.argv else 1 / 0]
    return Call(run, lambda all: {'distances': all.reshape(-1, len(case.inputs['queries']))})

serve(peer)
";

#[test]
fn a_gpu_peer_has_every_regime_and_python_s_errors_are_reasons() {
    if !has_packages("numpy") {
        return;
    }
    let suite = "[[bench]]\nop = 'l2'\nsize = '20K'\ndim = 8\nqueries = 2
        variants = ['boxes', 'lacking', 'raises', 'uninstalled']
        peers.boxes.command = ['python3', 'p.py']
        peers.lacking.command = ['python3', 'p.py', 'lacking']
        peers.raises.command = ['python3', 'p.py', 'raises']
        peers.uninstalled.command = ['python3', '-c', 'import nonesuch']";
    let project = Project::new().with("s.toml", suite).with("p.py", DEVICE_PEER);
    project.run("run s.toml --adapter none").exits(3);
    let results =
        project.results(json!({ "variant": "boxes", "counts_for": "gpu", "status": "ok" }));
    assert_eq!(results.len(), 3);
    for result in results {
        assert_eq!(result["phases_ns"].get("prepare").is_some(), result["regime"] == "transfer");
        assert_eq!(result["kernel_ns"], 1234.0);
    }
    assert_ends(&project, "lacking", "skipped", "no CUDA device");
    assert_ends(&project, "uninstalled", "skipped", "No module named 'nonesuch'");
    assert_ends(&project, "raises", "failed", "p.py:21: ZeroDivisionError");
}

#[test]
fn a_cold_peer_holds_a_copy_for_each_place_in_the_rotation() {
    if !has_packages("numpy") {
        return;
    }
    let peer = "
from breakeven import Peer, serve
peer, setups = Peer('counts'), []

@peer.op('sum')
def total(case):
    setups.append(1)
    open('setups', 'w').write(str(len(setups)))
    return lambda: {'sum': case.inputs['values'].sum(dtype='i8')}

serve(peer)";
    let suite = "[[bench]]\nop = 'sum'\ntype = 'i32'\nsize = '4Mi'\ncache = 'cold'
        variants = 'mine'\npeers.mine.command = ['python3', 'p.py']";
    let project = Project::new().with("s.toml", suite).with("p.py", peer);
    project.run("run s.toml --adapter none").exits(0);
    let setups: usize = std::fs::read_to_string(project.path("setups")).unwrap().parse().unwrap();
    assert!(setups >= 16, "{setups}");
}
