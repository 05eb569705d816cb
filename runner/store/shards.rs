//! Joining a run's shards, and taking them apart again.

use crate::model::{Run, Shard};

/// Whether `shard` could be a part that `whole` lacks.
pub fn fits(whole: &Run, shard: &Run) -> bool {
    let [new] = &shard.info.shards[..] else { return false };
    let baseline = |run: &Run| run.comparison.as_ref().map(|it| it.label.clone());
    let known = names(whole);
    whole.info.shards.iter().all(|it| it.parts == new.parts && it.part != new.part)
        && names(shard).iter().all(|name| !known.contains(name))
        && baseline(whole) == baseline(shard)
}

/// The run keeps its first shard's id and ceilings.
pub fn join(whole: &mut Run, shard: &Run) {
    let benches = names(whole);
    if let [first] = &mut whole.info.shards[..] {
        first.benches = benches;
    }
    let added = shard.info.shards.iter().map(|it| Shard { benches: names(shard), ..it.clone() });
    whole.info.shards.extend(added);
    whole.info.complete &= shard.info.complete;
    whole.info.seconds = whole.info.seconds.max(shard.info.seconds);
    for op in &shard.ops {
        if whole.ops.iter().all(|known| known.name != op.name) {
            whole.ops.push(op.clone());
        }
    }
    whole.benches.extend_from_slice(&shard.benches);
    whole.cases.extend_from_slice(&shard.cases);
    if let (Some(whole), Some(shard)) = (&mut whole.comparison, &shard.comparison) {
        whole.baseline_cases.extend_from_slice(&shard.baseline_cases);
        whole.changes.extend_from_slice(&shard.changes);
        let notices = shard.notices.iter().filter(|notice| !whole.notices.contains(notice));
        whole.notices.extend(Vec::from_iter(notices.cloned()));
    }
}

/// A run for each shard, or the run itself if it has at most one.
pub fn split(whole: Run) -> Vec<Run> {
    if whole.info.shards.len() < 2 {
        return vec![whole];
    }
    let part = |shard: &Shard| {
        let has = |bench: &str| shard.benches.iter().any(|name| name == bench);
        let mut run = whole.clone();
        run.info.id.clone_from(&shard.id);
        run.info.shards = vec![Shard { benches: Vec::new(), ..shard.clone() }];
        run.benches.retain(|bench| has(bench.name()));
        run.cases.retain(|result| has(&result.case.bench));
        if let Some(comparison) = &mut run.comparison {
            comparison.baseline_cases.retain(|result| has(&result.case.bench));
            comparison.changes.retain(|change| has(&change.bench));
        }
        run
    };
    whole.info.shards.iter().map(part).collect()
}

fn names(run: &Run) -> Vec<String> {
    run.benches.iter().map(|bench| bench.name().into()).collect()
}
