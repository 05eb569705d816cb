//! The scorer as an engine uses it, on policies with made-up times for this machine.

use std::sync::LazyLock;

use breakeven::data::{Array, Half};
use breakeven::gpu::{Gpu, GpuOptions};
use breakeven::model::AdapterClass;
use breakeven::scorer::policy::AdapterId;
use breakeven::scorer::{
    Metric, NO_ROW, Neighbours, Options, Policy, Reason, Request, Scorer, Side,
};

use crate::project::Project;

const SUITE: &str = "[defaults]\nop = 'knn'\ndim = 1\nk = 3\n\
    [[bench]]\nsize = 100\nqueries = 4\n\
    [[bench]]\nname = 'rescore'\nsize = 400\ncandidates = 50\n";

/// What a real run exported.
static EXPORTED: LazyLock<Policy> = LazyLock::new(|| {
    let project = Project::new().with("suite.toml", SUITE);
    project.run("run suite.toml").exits(0);
    serde_json::from_str(&project.run("export --format policy").exits(0).stdout).unwrap()
});

/// The CPU takes 1 ns for each pair, and the GPU always 250 ns.
fn made_up() -> Policy {
    let mut policy = Policy { optimized: true, ..EXPORTED.clone() };
    let plain = policy.points.iter().position(|point| !point.params.contains_key("candidates"));
    for (size, queries) in [(100, 1), (400, 1), (400, 4)] {
        let mut point = policy.points[plain.unwrap()].clone();
        point.params.extend([("size".into(), size.into()), ("queries".into(), queries.into())]);
        point.times.retain(|time| queries > 1 || !time.variant.contains("tiled"));
        policy.points.push(point);
    }
    let mut longer =
        policy.points.iter().find(|point| point.params.contains_key("candidates")).unwrap().clone();
    longer.params.insert("candidates".into(), 400.into());
    policy.points.push(longer);
    for point in &mut policy.points {
        let count = |name| point.params.get(name).and_then(|param| param.as_number());
        let pairs = count("candidates").or(count("size")).unwrap() * count("queries").unwrap();
        for time in &mut point.times {
            time.ns = if time.side == Side::Cpu { pairs } else { 250.0 };
        }
    }
    policy
}

fn open(options: GpuOptions) -> Option<Gpu> {
    Gpu::open(&options).unwrap()
}

/// Vector `i` is the one number `i`.
fn scorer(rows: usize, policy: &Policy, options: Options) -> Scorer {
    let project = Project::new().with("policy.json", &serde_json::to_string(policy).unwrap());
    let vectors = Array::from_fn(rows, |row| row as f32).into_rows(1);
    Scorer::new(vectors, options.policy(project.path("policy.json"))).unwrap()
}

/// Checks the answer, wherever it comes from.
fn ask(scorer: &Scorer, queries: usize, side: Option<Side>) -> Neighbours {
    let components: Vec<_> = (0..queries).map(|query| query as f32 + 5.25).collect();
    let request = Request::nearest(&components, 3);
    let found = scorer.search(side.map_or(request, |side| request.on(side))).unwrap();
    for query in 0..queries {
        let row = query as u32 + 5;
        let expected = [(row, 0.0625), (row + 1, 0.5625), (row - 1, 1.5625)];
        assert_eq!(found.of(query).collect::<Vec<_>>(), expected, "{}", found.reason);
    }
    found
}

#[track_caller]
fn assert_cpu_because(scorer: &Scorer, cause: &str) {
    let Neighbours { side, reason, .. } = ask(scorer, 1, None);
    assert!(side == Side::Cpu && reason.to_string().contains(cause), "{side}: {reason}");
}

#[test]
fn it_follows_the_policy_between_and_beyond_its_points() {
    let Some(gpu) = open(GpuOptions::default()) else { return };
    let policy = made_up();
    for (rows, queries, side) in [
        (240, 1, Side::Cpu),
        (260, 1, Side::Gpu),
        (110, 2, Side::Cpu),
        (110, 3, Side::Gpu),
        (900, 70, Side::Gpu),
    ] {
        let found = ask(&scorer(rows, &policy, Options::default().gpu(gpu.clone())), queries, None);
        assert_eq!(found.side, side, "{rows} x {queries}: {}", found.reason);
        assert!(matches!(found.reason, Reason::Measured { .. }), "{}", found.reason);
    }
    let scorer = scorer(400, &policy, Options::default().gpu(gpu));
    for (count, side) in [(0, Side::Cpu), (200, Side::Cpu), (300, Side::Gpu)] {
        let list: Vec<u32> = (0..count).rev().collect();
        let found = scorer.search(Request::nearest(&[0.0], 1).among(&list)).unwrap();
        assert_eq!((found.side, found.rows[0]), (side, if count == 0 { NO_ROW } else { 0 }));
    }
}

#[test]
fn it_says_why_it_stays_on_the_cpu() {
    let vectors = || Array::from_fn(900, |row| row as f32).into_rows(1);
    let plain = |policy: &Policy| scorer(900, policy, Options::default());
    assert_cpu_because(&Scorer::new(vectors(), Options::default()).unwrap(), "there is no policy");
    let project = Project::new().with("cut.json", "{\"format\": 1, \"ru").with("other.json", "{}");
    for (name, cause) in [("gone", "cannot read"), ("cut.json", "EOF"), ("other.json", "`format`")]
    {
        let options = Options::default().policy(project.path(name));
        assert_cpu_because(&Scorer::new(vectors(), options).unwrap(), cause);
    }
    assert_cpu_because(&plain(&Policy { optimized: false, ..made_up() }), "debug build");
    assert_cpu_because(&plain(&Policy { cpu: "Z80".into(), ..made_up() }), "another machine's");
    assert_cpu_because(&plain(&Policy { threads: 999, ..made_up() }), "999 threads");
    assert_cpu_because(&plain(&Policy { adapter: None, ..made_up() }), "no GPU");
    let (name, backend, class) = ("Voodoo".into(), "vulkan".into(), AdapterClass::Hardware);
    let elsewhere = Policy { adapter: Some(AdapterId { name, backend, class }), ..made_up() };
    assert_cpu_because(&plain(&elsewhere), "no GPU");

    let Some(gpu) = open(GpuOptions::default()) else { return };
    let options = Options::default().gpu(gpu);
    assert_cpu_because(&scorer(900, &elsewhere, options.clone()), "it measured Voodoo");
    let cosine = scorer(900, &made_up(), options.metric(Metric::Cosine));
    let reason = cosine.search(Request::nearest(&[1.0], 1)).unwrap().reason.to_string();
    assert!(reason.contains("--set dim=1 --set metric=cosine --set type=f32"), "{reason}");
}

#[test]
fn a_call_too_large_for_the_gpu_does_not_stop_the_next() {
    let Some(gpu) = open(GpuOptions { binding_bytes: Some(1 << 16), ..Default::default() }) else {
        return;
    };
    let scorer = scorer(20_000, &made_up(), Options::default().gpu(gpu));
    assert!(matches!(ask(&scorer, 500, None).reason, Reason::TooLarge(_)));
    assert_eq!(ask(&scorer, 2, None).side, Side::Gpu);
}

#[test]
fn many_threads_share_it_and_outlive_its_device() {
    for unified_memory in [Some(true), Some(false)] {
        let Some(gpu) = open(GpuOptions { unified_memory, ..Default::default() }) else { return };
        let scorer = &scorer(900, &made_up(), Options::default().gpu(gpu.clone()));
        let crowd = |check: fn(Side, Neighbours), meanwhile: &dyn Fn()| {
            std::thread::scope(|scope| {
                for (client, side) in
                    [Side::Gpu, Side::Cpu, Side::Gpu].repeat(2).into_iter().enumerate()
                {
                    scope.spawn(move || {
                        (0..8).for_each(|call| {
                            check(side, ask(scorer, 1 + client * call, Some(side)))
                        });
                    });
                }
                meanwhile();
            });
        };
        crowd(|side, found| assert_eq!(found.side, side, "{}", found.reason), &|| ());
        crowd(|_, _| (), &|| gpu.device().destroy());
        assert_cpu_because(scorer, "the GPU failed");
    }
}

#[test]
fn both_sides_rescore_halves() {
    let Some(gpu) = open(GpuOptions::default()) else { return };
    let vectors = Array::from_fn(9, |row| Half::from_f32(row as f32)).into_rows(1);
    let scorer = Scorer::new(vectors, Options::default().metric(Metric::Dot).gpu(gpu)).unwrap();
    for side in [Side::Cpu, Side::Gpu] {
        let request = Request::nearest(&[1.0, -1.0], 2).among(&[2, 8, 5, NO_ROW, 4, NO_ROW]);
        let found = scorer.search(request.on(side)).unwrap();
        assert_eq!((found.side, found.rows), (side, vec![8, 5, 4, NO_ROW]));
        assert_eq!(found.distances, [-8.0, -5.0, 4.0, f32::MAX]);
        assert_eq!(scorer.search(request.among(&[]).on(side)).unwrap().rows, [NO_ROW; 4]);
    }
}

#[test]
fn bad_arguments_are_refused() {
    let new = |vectors: Array| Scorer::new(vectors, Options::default());
    for (vectors, cause) in [
        (Array::from_slice(&[1.0f32]), "into_rows"),
        (Array::from_slice(&[1.0f64]).into_rows(1), "give f32 or f16"),
        (Array::from_slice(&[1.0, f32::NAN]).into_rows(1), "vector 1"),
        (Array::from_slice(&[Half::from_f32(1e9)]).into_rows(1), "vector 0"),
    ] {
        assert!(new(vectors).err().unwrap().to_string().contains(cause), "{cause}");
    }
    let scorer = new(Array::from_slice(&[0.0f32; 6]).into_rows(2)).unwrap();
    for (request, cause) in [
        (Request::nearest(&[0.0; 3], 1), "queries of 2"),
        (Request::nearest(&[0.0, f32::INFINITY], 1), "query 0 holds inf"),
        (Request::nearest(&[0.0; 2], 0), "from 1 to 1024"),
        (Request::nearest(&[0.0; 4], 1).among(&[0]), "not 2 lists"),
        (Request::nearest(&[0.0; 2], 1).among(&[NO_ROW, 3]), "candidate 3 is beyond"),
    ] {
        assert!(scorer.search(request).unwrap_err().to_string().contains(cause), "{cause}");
    }
}

#[test]
fn a_run_without_the_op_gives_no_policy() {
    let project = Project::new().with("suite.toml", "[[bench]]\nop = 'sum'\nsize = 9\n");
    project.run("run suite.toml --adapter none").exits(0);
    project.run("export --format policy").exits(2).complains("breakeven run vectors");
}
