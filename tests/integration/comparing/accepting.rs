//! An acceptance clears its own change, and no later one.

use std::fs;

use breakeven::model::Change;
use breakeven::suite::accepted;

use super::rig::{Rig, takes};
use crate::project::Finished;

#[test]
fn it_survives_a_rebase_and_ends_with_its_merge() {
    let rig = Rig::new();
    rig.git(&["switch", "--create", "work"]);
    rig.commit(&takes(200));
    rig.compare("").exits(1);
    let reason = "Checks for \"overflow\"\n[[accepted]]";
    let accept = rig.command("accept --reason").arg(reason).output().unwrap();
    Finished::from(accept).exits(0);
    rig.run("accept --reason again").exits(2).complains("no regression left");
    rig.commit(&takes(200));

    rig.git(&["switch", "main"]);
    rig.write("notes", "main has moved on");
    rig.commit(&takes(100));
    rig.git(&["rebase", "main", "work"]);
    rig.compare("").exits(0);
    let change = rig.change();
    assert_eq!((change.outcome, change.accepted.as_deref()), (Change::Regressed, Some(reason)));

    // More on the same branch needs its own reason, for what it adds.
    rig.commit(&takes(400));
    rig.compare("").exits(1);
    rig.run("accept --reason more").exits(0);
    let both = accepted::read(&rig.root).unwrap();
    assert!(both.iter().all(|acceptance| (acceptance.series[0].slower - 1.0).abs() < 0.1));
    rig.commit(&takes(400));
    rig.compare("").exits(0);

    rig.git(&["switch", "main"]);
    rig.git(&["merge", "work"]);
    let file = fs::read_to_string(rig.root.join(accepted::FILE)).unwrap();
    rig.write(accepted::FILE, &file.replace("more", "reworded"));
    rig.commit(&takes(800));
    rig.compare("").exits(1);
}

#[test]
fn against_a_ready_program_it_holds_for_that_program_alone() {
    let rig = Rig::new();
    rig.program("old", &takes(100));
    rig.program("new", &takes(200));
    let compare = || rig.compare("--baseline-bin old --candidate-bin new");
    compare().exits(1);
    rig.run("accept --reason safer --only other").exits(2);
    rig.run("accept --reason safer --only sum").exits(0);
    compare().exits(0);
    rig.program("old", &takes(101));
    compare().exits(1);
}

#[test]
fn an_entry_may_be_written_by_hand_and_a_bad_one_is_refused() {
    let rig = Rig::new();
    let entry = |series| format!("[[accepted]]\nreason = 'safer'\nid = 'a'\nseries = [{series}]");
    rig.write(accepted::FILE, &entry("{ bench = 'sum', slower = '100%' }"));
    rig.commit(&takes(200));
    rig.compare("").exits(0);
    rig.write(accepted::FILE, &(entry("{ bench = 'sum', slower = '100%' }") + "\n").repeat(2));
    rig.compare("").exits(2).complains("breakeven-accepted.toml:5:").complains("this `id` too");
    rig.write(accepted::FILE, &entry("{ bench = 'sum', varient = 'simd_1t', slower = 2 }"));
    let refused = rig.compare("").exits(2).complains("breakeven-accepted.toml:4:");
    refused.complains("did you mean `variant`?").complains("a percentage");
}
