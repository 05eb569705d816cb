//! Suites, as people write them and get them wrong.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use breakeven::model::{Bench, Columns, Param, Upload};
use breakeven::suite::{self, Options};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

const SUM: &str = "[[bench]]\nop = 'sum'\n";
const THREE: &str = "[defaults]\nsize = 8\n[[bench]]\nop = 'sum'\n\
                     [[bench]]\nop = 'l2'\nname = 'score'\n[[bench]]\nop = 'filter'\n";

fn load_names(names: &[&str], options: &Options) -> Result<Vec<Bench>, String> {
    let catalog = breakeven::ops::builtin().catalog();
    suite::load(&strings(names), &catalog, options).map_err(|error| format!("{error:#}"))
}

fn load_in(folder: &Path, text: impl AsRef<[u8]>, options: &Options) -> Result<Vec<Bench>, String> {
    let path = folder.join("suite.toml");
    fs::write(&path, text).unwrap();
    let loaded = load_names(&[path.to_str().unwrap()], options);
    loaded.map_err(|error| error.replace(&format!("{}/", folder.display()), ""))
}

fn load_with(text: impl AsRef<[u8]>, options: &Options) -> Result<Vec<Bench>, String> {
    load_in(TempDir::new().unwrap().path(), text, options)
}

fn load(text: impl AsRef<[u8]>) -> Result<Vec<Bench>, String> {
    load_with(text, &Options::default())
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.into()).collect()
}

fn set(arguments: &[&str]) -> Options {
    Options { set: strings(arguments), ..Options::default() }
}

/// Each bench as `name size=1,2 dim=3`, with axes in the order of their names.
fn grids(benches: Result<Vec<Bench>, String>) -> Vec<String> {
    let axis = |(name, values): &(String, Vec<Param>)| {
        format!(" {name}={}", values.iter().map(Param::to_string).collect::<Vec<_>>().join(","))
    };
    let grid = |bench: &Bench| {
        let mut axes: Vec<_> = bench.axes.iter().map(axis).collect();
        axes.sort();
        bench.name().to_owned() + &axes.concat()
    };
    benches.unwrap_or_else(|error| panic!("{error}")).iter().map(grid).collect()
}

#[track_caller]
fn assert_refused(result: Result<Vec<Bench>, String>, expected: &str) {
    let error = result.expect_err(expected);
    assert!(error.contains(expected), "no `{expected}` in:\n{error}");
}

fn size(written: &str) -> Result<Vec<Param>, String> {
    load(format!("{SUM}size = {written}")).map(|mut benches| benches.remove(0).axes.remove(0).1)
}

#[test]
fn every_key_is_read() {
    let text = "[defaults]\nseed = 7\nmargin = 3\n\n[[bench]]\nname = 'score'\nop = 'l2'\n\
                size = ['2K', '1K', 2000]\nqueries = [256, 1, 16, 1]\nsweep = 'queries'\n\
                decide = { queries = 8 }\nvariants = 'row_major'\nthreads = 2\nupload = 'queue'\n\
                margin = 1.5\nthreshold = '7%'\ngate = false\ntimeout = '1m 30s'\n";
    assert_eq!(grids(load(text)), ["score queries=1,8,16,256 size=2K,1K"]);
    let bench = load(text).unwrap().remove(0);
    assert_eq!((bench.line, &*bench.sweep, bench.decide), (5, "queries", Some(Param::Int(8))));
    assert_eq!((bench.margin, bench.threshold, bench.gate), (1.5, 0.07, false));
    assert_eq!(bench.timeout, Duration::from_secs(90));
    let case = bench.template;
    assert_eq!((case.seed, case.threads, case.upload), (7, Some(2), Upload::Queue));
    assert_eq!(case.variants, ["row_major"]);
}

#[test]
fn counts_are_exact() {
    for (written, count) in [
        ("1_000", 1000),
        ("0x10", 16),
        ("1e6", 1_000_000),
        ("4096.0", 4096),
        ("9007199254740993.0", 9_007_199_254_740_993),
        ("'100K'", 100_000),
        ("'16 Ki'", 16_384),
        ("'2^20'", 1 << 20),
        ("'1e6'", 1_000_000),
        ("'1.5M'", 1_500_000),
        ("'0.25Ki'", 256),
        ("'9223372036854775807'", i64::MAX),
    ] {
        assert_eq!(size(written), Ok(vec![Param::Int(count)]), "{written}");
    }
}

#[test]
fn ranges_stop_at_their_end() {
    for (range, values) in [
        ("size = { from = '16Ki', to = '1Mi', factor = 4 }", "size=16Ki,64Ki,256Ki,1Mi"),
        ("size = { from = 1, to = 6, factor = 1.5 }", "size=1,2,3,5"),
        ("size = { from = 0, to = 9, step = 4 }", "size=0,4,8"),
        ("size = { from = '2^62', to = 9223372036854775807, factor = 2 }", "size=4294967296Gi"),
        ("selectivity = { from = 0, to = 0.3, step = 0.1 }", "selectivity=0,0.1,0.2,0.3 size=8"),
        ("selectivity = { from = 0.01, to = 1, factor = 10 }", "selectivity=0.01,0.1,1 size=8"),
        ("above = { from = -0.3, to = 0, step = 0.1 }", "above=-0.3,-0.2,-0.1,0 size=8"),
    ] {
        let text = format!("[defaults]\nsize = 8\n[[bench]]\nop = 'filter'\n{range}");
        assert_eq!(grids(load(text)), [format!("filter {values}")]);
    }
}

#[test]
fn every_fault_is_reported_at_once() {
    let error = load("[[bench]]\nop = 'filter'\nsise = [1, 2]\nselectivity = 50\n").unwrap_err();
    let lines: Vec<_> = error.lines().filter(|line| !line.contains("accepted keys:")).collect();
    let expected = r#"unknown key `sise` in bench "filter"
 --> suite.toml:3:1
  |
3 | sise = [1, 2]
  | ^^^^ did you mean `size`?
  |

error: selectivity 50 is out of range
 --> suite.toml:4:15
  |
4 | selectivity = 50
  |               ^^ expected a fraction from 0 to 1
  |
  = for 50%, write 0.5

2 errors in suite.toml; nothing was run or recorded."#;
    assert_eq!(lines.join("\n"), expected);
}

#[test]
fn each_bad_line_gives_one_fault_on_that_line() {
    for (line, cause) in [
        ("size = 1.5", "not a whole number"),
        ("size = -1", "expected 0 or more"),
        ("size = '2^63'", "less than 2^63"),
        ("size = '1e999999999'", "less than 2^63"),
        ("size = '1MB'", "not a count"),
        ("size = '1,000'", "not a count"),
        ("size = 100.000", "ambiguous"),
        ("size = 16Ki", "not valid TOML"),
        ("size = []", "empty list"),
        ("size = { from = 1, to = 9 }", "either `factor` or `step`"),
        ("size = { from = 9, to = 1, step = 1 }", "ends before it starts"),
        ("size = { from = 0, to = 9, factor = 2 }", "start above 0"),
        ("size = { from = 1, to = 9, factor = 1 }", "more than 1"),
        ("size = { from = 1, to = '2^62', step = 1 }", "more than 1000 values"),
        ("above = nan", "not a usable number"),
        ("type = 'F32'", "did you mean `f32`?"),
        ("sweep = 'type'", "unknown numeric parameter"),
        ("decide = { selectivity = 0.5 }", "the sweep is along `size`"),
        ("variants = ['nothing']", "unknown variant"),
        ("threads = 0", "1 or more"),
        ("margin = 0.2", "write 1.2"),
        ("threshold = 3", "a percentage"),
        ("gate = 'no'", "true or false"),
        ("timeout = 30", "90s"),
        ("name = ''", "not blank"),
        ("software = { size = 'lots' }", "not a count"),
        ("software = { seed = 1 }", "unknown key `seed`"),
        ("inputs.value = { file = 'suite.toml' }", "did you mean `values`?"),
        ("inputs.values = { column = 1 }", "has no `file`"),
        ("inputs.values = { file = 'no*.csv' }", "no file matches"),
        ("inputs.values = { file = 'suite.toml', columns = [3, 3] }", "a range of columns"),
    ] {
        let result = load(format!("[defaults]\nsize = 8\n[[bench]]\nop = 'filter'\n{line}\n"));
        for expected in [cause, "suite.toml:5:", "\n1 error in"] {
            assert_refused(result.clone(), expected);
        }
    }
}

#[test]
fn bad_suites_are_refused() {
    let many = "{ from = 1, to = 1000, step = 1 }";
    for (text, cause) in [
        (String::new(), "has no benches"),
        (SUM.into(), "has no `size`"),
        ("[bench]\nop = 'sum'".into(), "double brackets"),
        ("[[bench]]\nsize = 1".into(), "has no `op`"),
        ("[[bench]]\nop = 'hashjoin'".into(), "did you mean `hash_join`?"),
        ("[[bench]]\nop = 'l2'\nsize = 1\nsweep = 'dim'".into(), "has no `dim`"),
        (format!("{THREE}{SUM}"), "the first is at suite.toml:3"),
        (format!("[defaults]\ndim = 4\n{SUM}size = 1"), "unknown key `dim` in [defaults]"),
        (format!("[defaults]\nvariants = 'row_major'\n{SUM}size = 1"), "unknown variant"),
        (format!("[[bench]]\nop = 'l2'\nsize = {many}\ndim = {many}"), "more than 10000 cases"),
        (format!("{SUM}variants = [{}]", "'simd',".repeat(1001)), "more than 1000 values"),
        (SUM.repeat(1001), "more than 1000 benches"),
        (SUM.repeat(60), "50 or more errors"),
        ("#".repeat(2 << 20), "larger than 1 MiB"),
    ] {
        assert_refused(load(text), cause);
    }
    assert_refused(load(b"\n# caf\xe9\n"), "suite.toml:2 is not UTF-8");
    assert_refused(load_names(&["smoek"], &Options::default()), "did you mean `smoke`?");
    assert_refused(load_names(&["smoke", "smoke"], &Options::default()), "two benches are named");
}

#[test]
fn defaults_reach_the_benches_that_can_take_them() {
    let text = THREE.replace("size = 8", "size = 8\ndim = 4\nvariants = ['row_major', 'simd_1t']");
    assert_eq!(grids(load(&text)), ["sum size=8", "score dim=4 size=8", "filter size=8"]);
    assert_eq!(load(&text).unwrap()[0].template.variants, ["simd_1t"]);
}

#[test]
fn files_are_found_beside_the_suite_and_keep_their_rows() {
    let root = TempDir::new().unwrap();
    let folder = root.path().join("runs [1]*");
    fs::create_dir(&folder).unwrap();
    for name in ["b.csv", "a[1].csv", "._a.csv"] {
        fs::write(folder.join(name), "x\n1\n").unwrap();
    }
    let text = "[defaults]\nsize = 8\nbuild = 4\nsoftware.size = 2\n[[bench]]\nop = 'hash_join'\n\
                inputs.probe = { file = '*.csv', column = 'x', header = true }\n\
                [[bench]]\nop = 'l2'\nsize = 1\n\
                inputs.vectors = { file = 'a[1].csv', columns = [0, 2] }";
    let software = Options { software_adapter: true, ..set(&["inputs.probe.column=3"]) };
    let benches = load_in(&folder, text, &software);
    assert_eq!(grids(benches.clone()), ["hash_join build=4", "l2 size=1"]);
    let benches = benches.unwrap();
    let (probe, vectors) =
        (&benches[0].template.files["probe"], &benches[1].template.files["vectors"]);
    assert_eq!(probe.paths, [folder.join("a[1].csv"), folder.join("b.csv")]);
    assert_eq!((&probe.columns, probe.header), (&Some(Columns::Index(3)), Some(true)));
    assert_eq!(vectors.paths, probe.paths[..1]);
    assert_eq!(vectors.columns, Some(Columns::Range([0, 2])));
}

#[test]
fn set_beats_software_which_beats_the_bench() {
    let text = format!("{SUM}size = 100\nsoftware = {{ size = 10 }}");
    for (software_adapter, arguments, expected) in
        [(false, &[][..], 100), (true, &[], 10), (true, &["size=1"], 1)]
    {
        let options = Options { software_adapter, ..set(arguments) };
        assert_eq!(grids(load_with(&text, &options)), [format!("sum size={expected}")]);
    }
}

#[test]
fn set_takes_toml_words_and_lists() {
    for (argument, expected) in [
        ("size=4Mi,1Mi", "size=1Mi,4Mi"),
        ("size = 1e3, 2^4", "size=16,1K"),
        ("size=[1, 500]", "size=1,500"),
        ("size={from=1,to=4,factor=2}", "size=1,2,4"),
        ("dim=64,128", "dim=64,128 size=8"),
        ("decide.size=2K", "size=8,2K"),
    ] {
        assert_eq!(grids(load_with(THREE, &set(&[argument])))[1], format!("score {expected}"));
    }
    let bench =
        load_with(THREE, &set(&["type=i32", "threshold=5%", "timeout=5s"])).unwrap().remove(0);
    assert_eq!((bench.threshold, bench.timeout.as_secs()), (0.05, 5));
    assert_eq!(bench.axes[1], ("type".into(), vec!["i32".into()]));
    for (argument, cause) in [
        ("size=1,000", "for one number, write size=1000"),
        ("size=16,384", "ambiguous"),
        ("size", "KEY=VALUE"),
        ("size=1,,2", "not a count"),
        ("size=[1Mi]", "text needs quotes"),
        ("groups=4", "unknown key `groups` in --set"),
        ("decide.dim=4", "no bench sweeps along it"),
        ("op=sum", "cannot change `op`"),
    ] {
        assert_refused(load_with(THREE, &set(&[argument])), cause);
    }
}

#[test]
fn only_and_shard_pick_whole_benches() {
    let pick = |only: &[&str], shard: &str| {
        let options = Options { only: strings(only), shard: Some(shard.into()), ..set(&[]) };
        load_with(THREE, &options)
    };
    assert_eq!(grids(pick(&["s*"], "1/1")), ["sum size=8", "score size=8"]);
    assert_eq!(grids(pick(&["filter", "l2"], "1/1")), ["score size=8", "filter size=8"]);
    assert_eq!(grids(pick(&[], "1/2")), ["sum size=8", "filter size=8"]);
    assert_eq!(grids(pick(&[], "2/2")), ["score size=8"]);
    assert_eq!(pick(&[], "4/4"), Ok(vec![]));
    assert_refused(pick(&["sum", "scor"], "1/1"), "did you mean `score`?");
    for shard in ["0/4", "5/4", "1/0", "2"] {
        assert_refused(pick(&[], shard), "names no part");
    }
    let elsewhere = Options { only: strings(&["sum"]), ..set(&["dim=4"]) };
    assert_refused(load_with(THREE, &elsewhere), "unknown key `dim`");
}

#[test]
fn suites_saved_on_windows_read_the_same() {
    let text = format!("\u{feff}{}", THREE.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    for bytes in [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(load(&bytes).unwrap()[1].line, 5);
        assert_eq!(grids(load(bytes)), grids(load(THREE)));
    }
}

#[test]
fn pasted_spaces_and_quotes_are_named() {
    assert_refused(load(format!("{SUM}size =\u{a0}1")), "U+00A0");
    assert_refused(load(format!("{SUM}size = “1Mi”")), "U+201C");
}

#[test]
fn the_embedded_and_documented_suites_are_valid() {
    for name in ["core", "large", "smoke", "peers", "wide", "operators", "workloads"] {
        assert_eq!(load_names(&[name], &Options::default()).unwrap()[0].suite, name);
    }
    let folder = TempDir::new().unwrap();
    for name in ["airports.csv", "flights-2026.csv"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    let examples = include_str!("../../docs/suites.md").split("```toml\n").skip(1);
    let examples = examples.filter_map(|rest| rest.split("```").next());
    let suites = examples.filter(|text| text.contains("[[bench]]"));
    let benches = suites.flat_map(|text| grids(load_in(folder.path(), text, &Options::default())));
    assert_eq!(benches.count(), 3);
}

#[test]
fn with_no_names_the_project_file_lists_the_suites() {
    // The current folder is shared by all tests, so this one changes it in a process of its own.
    if std::env::var_os("IN_EMPTY_FOLDER").is_none() {
        let folder = TempDir::new().unwrap();
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.arg("with_no_names_the_project").env("IN_EMPTY_FOLDER", "1").current_dir(&folder);
        let output = String::from_utf8(child.output().unwrap().stdout).unwrap();
        return assert!(output.contains("ok. 1 passed"), "{output}");
    }
    let unnamed = || load_names(&[], &Options::default());
    assert_eq!(unnamed().unwrap()[0].suite, "core");
    fs::write("mine.toml", format!("{SUM}inputs.values.file = 'mine.*'")).unwrap();
    fs::write("breakeven.toml", "suites = ['mine.toml']").unwrap();
    let expected = std::env::current_dir().unwrap().join("mine.toml");
    assert_eq!(unnamed().unwrap()[0].template.files["values"].paths, [expected]);
    fs::write("breakeven.toml", "\nsuites = ['gone.toml']").unwrap();
    assert_refused(unnamed(), "breakeven.toml:2:");
    fs::write("breakeven.toml", "suite = ['mine.toml']").unwrap();
    assert_refused(unnamed(), "did you mean `suites`?");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_count_is_exact_or_refused(
        hundredths in prop_oneof![0..100_000_u64, any::<u64>()],
        (suffix, unit) in prop::sample::select(
            &[("", 1_u128), ("e2", 100), ("K", 1000), ("Ki", 1024), ("Gi", 1 << 30)][..]
        ),
    ) {
        let product = u128::from(hundredths) * unit;
        let expected = i64::try_from(product / 100).ok().filter(|_| product % 100 == 0);
        let read = size(&format!("'{}.{:02}{suffix}'", hundredths / 100, hundredths % 100));
        prop_assert_eq!(read.ok(), expected.map(|count| vec![Param::Int(count)]));
    }

    #[test]
    fn a_duration_is_exact_or_refused(
        count in prop_oneof![0..2000_u64, any::<u64>()],
        (unit, nanoseconds) in prop::sample::select(
            &[("us", 1000_u128), ("ms", 1_000_000), (" s", 1_000_000_000), ("m", 60_000_000_000)][..]
        ),
    ) {
        let allowed = 1..=86_400_000_000_000;
        let expected = Some(u128::from(count) * nanoseconds).filter(|it| allowed.contains(it));
        let read = load_with(SUM, &set(&["size=1", &format!("timeout='{count}{unit}'")]));
        prop_assert_eq!(read.ok().map(|benches| benches[0].timeout.as_nanos()), expected);
    }

    #[test]
    fn printed_counts_can_be_set_again(counts in prop::collection::btree_set(1..5000_i64, 1..5)) {
        let sizes: Vec<_> = counts.iter().map(|count| Param::Int(count * 256_000)).collect();
        let printed: Vec<_> = sizes.iter().map(Param::to_string).collect();
        let benches = load_with(SUM, &set(&[&format!("size={}", printed.join(","))])).unwrap();
        prop_assert_eq!(&benches[0].axes[0].1, &sizes);
    }

    #[test]
    fn decimal_steps_land_on_decimals(from in 0..500_u32, step in 1..100_u32, steps in 0..5_u32) {
        let point = |index| f64::from(from + step * index) / 1000.0;
        let range = format!("{{from={:?},to={:?},step={step}e-3}}", point(0), point(steps));
        let benches = load_with(THREE, &set(&[&format!("selectivity={range}")])).unwrap();
        let expected: Vec<_> = (0..=steps).map(|index| Param::Float(point(index))).collect();
        prop_assert_eq!(&benches[2].axes[1].1, &expected);
    }

    #[test]
    fn any_slip_is_read_or_explained(
        at in 0..THREE.len(),
        slip in r#"[-0-9eKi^.,=%é"'\[\]{}\n ]{0,8}"#,
    ) {
        let mistyped = load(format!("{}{slip}{}", &THREE[..at], &THREE[at + 1..]));
        for result in [mistyped, load_with(THREE, &set(&[&format!("size={slip}")]))] {
            match result {
                Ok(benches) => prop_assert!(!benches[0].sweeps()[0].cases.is_empty()),
                Err(error) => prop_assert!(error.ends_with("nothing was run or recorded.")),
            }
        }
    }
}
