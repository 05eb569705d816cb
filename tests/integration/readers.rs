//! Users' files, as people save them.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use breakeven::data::read::{self, npy};
use breakeven::data::{Array, Dtype, FileData};
use breakeven::model::InputKind::{Edges, Keys, Numbers, Vectors};
use breakeven::model::{Columns, FileInput, InputInfo, InputKind, OpInfo};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

/// An input whose files live as long as it does.
struct Input {
    input: FileInput,
    _folder: TempDir,
}

fn files(extension: &str, contents: &[&[u8]]) -> Input {
    let folder = tempfile::tempdir().unwrap();
    let mut input = FileInput::default();
    for (index, content) in contents.iter().enumerate() {
        input.paths.push(folder.path().join(format!("part{index}.{extension}")));
        fs::write(&input.paths[index], content).unwrap();
    }
    Input { input, _folder: folder }
}

fn file(extension: &str, content: impl AsRef<[u8]>) -> Input {
    files(extension, &[content.as_ref()])
}

fn csv(content: impl AsRef<[u8]>) -> Input {
    file("csv", content)
}

fn npy_file(descr: &str, fortran: &str, shape: &str, body: &[u8]) -> Input {
    let header = format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}}}\n");
    let length = (header.len() as u16).to_le_bytes();
    file("npy", [&b"\x93NUMPY\x01\x00"[..], &length, header.as_bytes(), body].concat())
}

impl Input {
    fn columns(mut self, columns: Columns) -> Self {
        self.input.columns = Some(columns);
        self
    }

    fn named(self, name: &str) -> Self {
        self.columns(Columns::Name(name.into()))
    }

    fn at(self, index: usize) -> Self {
        self.columns(Columns::Index(index))
    }

    fn header(mut self, header: bool) -> Self {
        self.input.header = Some(header);
        self
    }

    #[track_caller]
    fn read(&self, kind: InputKind) -> FileData {
        read_all(kind, &[&self.input]).unwrap().remove(0)
    }

    #[track_caller]
    fn integers(&self) -> Vec<i32> {
        self.read(Numbers).array.as_slice().unwrap().into()
    }

    #[track_caller]
    fn refused(&self, kind: InputKind, parts: &[&str]) {
        let error = read_all(kind, &[&self.input]).unwrap_err().to_string();
        assert!(error.contains("part"), "no file is named: {error}");
        assert!(parts.iter().all(|part| error.contains(part)), "{parts:?} not in: {error}");
    }
}

fn read_all(kind: InputKind, inputs: &[&FileInput]) -> Result<Vec<FileData>> {
    let named = inputs.iter().enumerate().map(|(at, &input)| (at.to_string(), input.clone()));
    let inputs: BTreeMap<_, _> = named.collect();
    let infos = inputs.keys().map(|name| InputInfo::stored(name, kind, ""));
    let op = OpInfo { inputs: infos.collect(), ..OpInfo::default() };
    Ok(read::files(&inputs, &op)?.into_values().collect())
}

fn ids(file: &FileData) -> &[u32] {
    file.array.as_slice().unwrap()
}

/// For each probe key, the first build row with an equal key.
fn matches(build: Input, probe: Input) -> Vec<Option<usize>> {
    let both = read_all(Keys, &[&build.input, &probe.input]).unwrap();
    ids(&both[1]).iter().map(|key| ids(&both[0]).iter().position(|other| other == key)).collect()
}

#[test]
fn tables_read_alike_however_they_were_saved() {
    let clean = "city,count\nOslo,5\nRome,-7\n";
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        clean,
        &clean.replace(',', ";"),
        &clean.replace(',', "\t"),
        &clean.replace(',', "|"),
        &clean.replace('\n', "\r\n"),
        &clean.replace('\n', "\r"),
        &clean.replace('\n', ",\n"),
        &format!("\u{feff}{clean}"),
        &format!("sep=:\n{}", clean.replace(',', ":")),
        &format!("Visits\n\n{clean}"),
        &format!("# made today, by me\n{clean}"),
        "city,count\n\nOslo,5\n,\nRome,-7",
        "City , COUNT \n Oslo , +5 \nRome,\u{a0}-7.0\n\n",
        "city,count\nOslo,5\n\u{feff}city,count\nRome,-7\n",
        "\"city\",\"count\"\n \"Os,\"\"\nlo\" , \"5\"\nRo\"me,-7\n",
    ];
    for content in texts.map(Vec::from).into_iter().chain([utf16]) {
        let shown = String::from_utf8_lossy(&content);
        assert_eq!(csv(&content).named("count").integers(), [5, -7], "{shown}");
        assert_eq!(csv(&content).at(1).integers(), [5, -7], "{shown}");
    }
}

#[test]
fn doubtful_tables_are_refused_at_their_line() {
    let cases: [(&str, &[&str]); 15] = [
        ("k,n\na,1\nb,n/a\n", &["line 3", "`n/a`", "empty"]),
        ("k,n\r\n\r\na,NaN\r\n", &["line 3", "`NaN`"]),
        ("k,n\r\"a\rb\",1\rc,-inf\r", &["line 4", "`-inf`"]),
        ("k,n\na,\"1,234\"\n", &["line 2", "`1,234`", "thousands"]),
        ("k;n\na;1.234,5\n", &["line 2", "`1.234,5`"]),
        ("k;n\na;7\nb;1.234\n", &["line 3", "`1.234`"]),
        ("k,n\na,1\nb,1,234\nc,2\n", &["line 3", "3 cells"]),
        ("k,n\na,1\nb\nc,2\n", &["line 3", "1 cell"]),
        ("k,n\na,1\nb,7\nTotal,8\n", &["line 4", "totals"]),
        ("k,n\na,1\nb,7\n,8\n", &["line 4", "totals"]),
        ("n,n\n1,2\n", &["both named `n`"]),
        ("k,n\na,1\n\"b,2\nc,3\n", &["line 3", "never closed"]),
        ("k,n\n\"a,1\n\"b\",2\n", &["line 2", "quote"]),
        ("k,m\na,1\n", &["no column `n`", "`k`, `m`"]),
        ("k,n\na,9223372036854775808\n", &["line 2", "64-bit"]),
    ];
    for (content, parts) in cases {
        csv(content).named("n").refused(Numbers, parts);
    }
    csv("k,n\n").named("n").refused(Numbers, &["no rows"]);
    csv("a,b\n1,2\n").refused(Numbers, &["choose one column"]);
    csv("n\n1,5\n2,5\n").named("n").refused(Numbers, &["line 2", "`1,5`"]);
    csv("k,n\n,kg\na,1\nb,2\n").named("k").refused(Keys, &["line 2", "header"]);
}

#[test]
fn a_header_is_never_guessed() {
    assert_eq!(csv("4\n9\n").integers(), [4, 9]);
    assert_eq!(csv("n\n4\n9\n").integers(), [4, 9]);
    assert_eq!(csv("Visits\n\nn\n4\n9\n").integers(), [4, 9]);
    assert_eq!(csv("a,4\nb,9\n").at(1).integers(), [4, 9]);
    for doubtful in ["0,1\n7,4\n", "2020,2021\n7,4\n", "x,n/a\ny,4\n"] {
        csv(doubtful).at(1).refused(Numbers, &["line 1", "header = true"]);
        assert_eq!(csv(doubtful).at(1).header(true).integers(), [4]);
    }
    assert_eq!(csv("0,1\n7,4\n").at(1).header(false).integers(), [1, 4]);
    assert_eq!(csv("2020,2021\n7,4\n").named("2021").integers(), [4]);
    csv("a,b\nc,d\n").at(0).refused(Keys, &["header = true"]);
    assert_eq!(csv("a,b\nc,d\n").at(0).header(false).read(Keys).array.len(), 2);
    csv("k,v\na,b\nc,d\n").named("a").refused(Keys, &["no column `a`"]);
}

#[test]
fn numbers_take_the_narrowest_exact_type() {
    let array = |text| csv(text).read(Numbers).array;
    assert_eq!(*array("-2147483648\n1e3\n"), Array::from_slice(&[i32::MIN, 1000]));
    assert_eq!(*array("9007199254740993\n1\n"), Array::from_slice(&[(1i64 << 53) + 1, 1]));
    assert_eq!(*array("1e-30\n0.1\n"), Array::from_slice(&[1e-30f64, 0.1]));
    csv("9223372036854775807\n0.5\n").refused(Numbers, &["9223372036854775807", "rounded"]);
}

#[test]
fn decimals_are_scaled_integers() {
    let read = |input: Input| {
        let column = input.read(Numbers);
        ((*column.array).clone(), column.scale)
    };
    assert_eq!(read(csv("7\n-0.10\n2.5e-1\n")), (Array::from_slice(&[700, -10, 25]), 2));
    let long = Array::from_slice(&[-50i64, 900_719_925_474_099_301]);
    assert_eq!(read(files("csv", &[b"-0.5\n", b"9007199254740993.01\n"])), (long, 2));
    let doubles = [19.99f64, 3.0].map(f64::to_le_bytes).concat();
    let prices = Array::from_slice(&[1999, 300]);
    assert_eq!(read(npy_file("<f8", "False", "(2,)", &doubles)), (prices, 2));
}

#[test]
fn a_damaged_parquet_file_is_refused_or_read_without_a_panic() {
    let whole = fs::read("tests/data/orders/customers.parquet").unwrap();
    file("parquet", &whole[..whole.len() / 2]).refused(Keys, &["not a whole Parquet file"]);
    let refusals = (0..whole.len()).step_by(3).filter(|&at| {
        let mut damaged = whole.clone();
        damaged[at] ^= 0x55;
        read_all(Keys, &[&file("parquet", damaged).named("city").input]).is_err()
    });
    assert!(refusals.count() > 0);
}

#[test]
fn empty_cells_are_null_across_the_files_of_a_glob() {
    let parts = files("csv", &[b"k,n\na,1\nb,\n", b"n\n3\n\n\"\"\n4\n\n"]).named("n");
    let column = parts.read(Numbers);
    assert_eq!(column.array.cast::<i32>(), [1, 0, 3, 0, 0, 4]);
    assert_eq!(column.nulls, [1, 3, 4]);
    assert_eq!(column.origin, "column `n` of part0.csv and 1 more");
    assert_eq!(csv("k,n\nNA,1\n,2\nNA,3\n").named("k").read(Keys).nulls, [1]);
}

#[test]
fn keys_are_equal_exactly_where_the_files_keys_are() {
    let keys = |rows: &str| csv(format!("k\n{}\n", rows.replace(' ', "\n"))).named("k");
    assert_eq!(ids(&keys("4294967295 0 7.0").read(Keys)), [u32::MAX, 0, 7]);
    assert_eq!(ids(&keys("-1 5").read(Keys)), [u32::MAX, 5]);
    assert_eq!(matches(keys("-1 5"), keys("4294967295 5")), [None, Some(1)]);
    assert_eq!(matches(keys("007 7 x"), keys("7.0 8")), [Some(1), None]);
    assert_eq!(matches(keys("007 012"), keys("7 12")), [None, None]);
    assert_eq!(matches(keys("b NA a"), keys("a A NA")), [Some(2), None, Some(1)]);
    assert_eq!(matches(keys("x 5000000000"), keys("5000000000")), [Some(1)]);
    assert_eq!(matches(keys("x 9"), npy_file("|u1", "False", "(2,)", &[9, 3])), [Some(1), None]);
    assert_eq!(matches(keys("1 4294967297"), keys("4294967297 2 1.0")), [Some(1), None, Some(0)]);
    let hashes = npy_file("<u8", "False", "(1,)", &[255; 8]);
    assert_eq!(matches(keys("-1 18446744073709551615"), hashes), [Some(1)]);
    keys("1 1.5").refused(Keys, &["line 3", "decimals"]);
    keys("a k b").refused(Keys, &["line 3", "header again"]);
}

#[test]
fn large_tables_keep_their_order_quotes_and_lines() {
    let rows = 30_000;
    let row = |at: i32| format!("\"key\r\n{}\r\nof many\",{at}\r\n", at % 977);
    let text = format!("k,n\r\n{}", (0..rows).map(row).collect::<String>());
    assert_eq!(csv(&text).named("n").integers(), Vec::from_iter(0..rows));
    let keys = csv(&text).named("k").read(Keys);
    assert_eq!(ids(&keys), Vec::from_iter((0..rows as u32).map(|at| at % 977)));
    csv(text + "x,y\r\n").named("n").refused(Numbers, &[&format!("line {}", 3 * rows + 2)]);
}

#[test]
fn vectors_come_from_text_npy_and_fvecs() {
    let expected = Array::from_slice(&[1.5f32, 2.0, 7.0, 4.0]).into_rows(2);
    let vector =
        |values: [f32; 2]| [2u32.to_le_bytes(), values[0].to_le_bytes(), values[1].to_le_bytes()];
    let fvecs = [vector([1.5, 2.0]), vector([7.0, 4.0])].concat().concat();
    let by_column = [1.5f64, 7.0, 2.0, 4.0].map(f64::to_be_bytes).concat();
    let halves = [0x3e00u16, 0x4000, 0x4700, 0x4400].map(u16::to_le_bytes).concat();
    let inputs = [
        file("tsv", "1.5\t2\t99\n7\t4\t98\n").columns(Columns::Range([0, 2])),
        file("txt", "# x y\n1.5  2\n 7 4\n"),
        files("csv", &[b"x,y\n1.5,2\n", b"x,y\n7,4\n"]),
        file("fvecs", &fvecs),
        npy_file(">f8", "True", "(2, 2)", &by_column),
        npy_file("<f2", "False", "(2, 2)", &halves),
    ];
    for input in inputs {
        assert_eq!(*input.read(Vectors).array, expected);
    }
    csv("x,y\n1,2\n3,\n").refused(Vectors, &["line 3", "empty"]);
    csv("x,y\n1,1e39\n").refused(Vectors, &["line 2", "too large"]);
    csv(",x,y\n0,1,2\n").refused(Vectors, &["columns = [1, 3]"]);
    csv("5,2\n").columns(Columns::Range([0, 3])).refused(Vectors, &["2 columns"]);
    files("csv", &[b"5,2\n", b"5,2,3\n"]).refused(Vectors, &["part1", "3 dimensions"]);
    file("fvecs", &fvecs[..20]).refused(Vectors, &["truncated"]);
}

#[test]
fn edge_lists_keep_their_ids() {
    let lists = [
        "0 1\n9 4\n",
        "# a \"graph, small\n% of two\n  0\t 1 \n\n# more\n9  4 # last",
        "From node\tTo node\n0\t1\n9\t4\n",
        "from to weight\n0 1 0.5\n9 4 2\n",
        "0, 1\r\n9, 4\r\n",
        "id,target,source\n7,1,0\n8,4,9\n",
    ];
    for list in lists {
        let graph = file("txt", list).read(Edges);
        assert_eq!((ids(&graph), graph.vertices), (&[0, 1, 9, 4][..], 10), "{list}");
    }
    file("txt", "# from to\n0 1\n2 3\n").header(true).refused(Edges, &["line 2", "would skip"]);
    file("txt", "0 1\n2 -3\n").refused(Edges, &["line 2", "`-3`"]);
    file("txt", "0 1\n2 3\n4\n").refused(Edges, &["line 3"]);
    file("txt", "a b\nc d\n").refused(Edges, &["line 2", "`c`"]);
    file("txt", "4 3\n0 1\n1 2\n2 3\n").refused(Edges, &["header = true"]);
}

#[test]
fn matrix_market_is_made_zero_based_and_checked() {
    let matrix =
        |kind: &str, body: &str| file("mtx", format!("%%MatrixMarket matrix {kind}\n%\n{body}"));
    let graph = matrix("coordinate real skew-symmetric", "5 5 2\n2 1 .5\n\n3 2 -1e3\n").read(Edges);
    assert_eq!((ids(&graph), graph.vertices, graph.symmetric), (&[1, 0, 2, 1][..], 5, true));
    let pattern = |body| matrix("coordinate pattern general", body);
    assert!(!pattern("2 2 1\n1 2\n").read(Edges).symmetric);
    pattern("2 2 2\n1 2\n").refused(Edges, &["declares 2", "has 1"]);
    pattern("2 2 1\n0 2\n").refused(Edges, &["line 4", "from 1 to 2"]);
    pattern("2 2 1\n1 2 3\n").refused(Edges, &["line 4"]);
    pattern("2 3 1\n1 2\n").refused(Edges, &["square"]);
    matrix("array real general", "1 1\n1\n").refused(Edges, &["`array`"]);
    matrix("coordinate complex general", "1 1 0\n").refused(Edges, &["`complex`"]);
}

#[test]
fn npy_round_trips_every_type_and_shape() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("array.npy");
    for &dtype in Dtype::ALL {
        for shape in [&[][..], &[0], &[5], &[0, 3], &[3, 0], &[4, 3], &[2, 3, 4]] {
            let mut array = Array::zeroed(dtype, shape);
            array.bytes_mut().iter_mut().zip(1..=255).for_each(|(byte, value)| *byte = value);
            npy::save(&path, &array).unwrap();
            assert_eq!(npy::load_saved(&path).unwrap(), array);
        }
    }
    let several_chunks = Array::from_fn(1_100_000, |index| index as u64);
    npy::save(&path, &several_chunks).unwrap();
    assert_eq!(npy::load(&path).unwrap(), several_chunks);
}

#[test]
fn users_npy_files_are_converted_or_refused() {
    let shorts = [1i16, -2, 3, 4, 5, -6].map(i16::to_be_bytes).concat();
    assert_eq!(npy_file(">i2", "False", "(3, 2)", &shorts).at(1).integers(), [-2, 4, -6]);
    assert_eq!(npy_file(">i2", "True", "(3, 2)", &shorts).at(1).integers(), [4, 5, -6]);
    assert_eq!(npy_file("|i1", "False", "(2,)", &[255, 1]).integers(), [-1, 1]);
    assert_eq!(npy_file("|u1", "False", "(2,)", &[255, 1]).integers(), [255, 1]);
    let cases: [(&str, &str, &[u8], &str); 8] = [
        ("<i4", "(1000000000000,)", &[0; 4], "truncated"),
        ("<i4", "(4294967296, 4294967296)", &[], "more values"),
        ("<i4", "(1,)", &[0; 8], "one array"),
        ("<i4", "(1, 1, 1)", &[0; 4], "dimensions"),
        ("<i4", "(1, 2)", &[0; 8], "choose one column"),
        ("<c8", "(1,)", &[0; 8], "Complex"),
        ("<f4", "(1,)", &f32::NAN.to_le_bytes(), "row 0: NaN"),
        ("<u8", "(1,)", &[255; 8], "18446744073709551615"),
    ];
    for (descr, shape, body, reason) in cases {
        npy_file(descr, "False", shape, body).refused(Numbers, &[reason]);
    }
}

#[test]
fn other_formats_are_refused_by_name() {
    file("feather", "ARROW1").refused(Numbers, &["Arrow"]);
    csv(b"\x1f\x8b\x08\0").refused(Numbers, &["gzip", "decompress"]);
    csv(b"1\0\n\0").refused(Numbers, &["UTF-8"]);
}

#[test]
fn samples_are_seeded_ordered_and_keep_their_nulls() {
    let array = Arc::new(Array::from_fn(2000, |at| at as u32 / 2).into_rows(2));
    let whole = FileData { array, nulls: (0..1000).step_by(3).collect(), ..FileData::default() };
    let sample = read::sample(&whole, 100, 1).unwrap();
    let rows: Vec<_> = ids(&sample).iter().copied().step_by(2).collect();
    assert_eq!(sample.array.shape(), [100, 2]);
    assert!(rows.is_sorted_by(|a, b| a < b) && (400..600).contains(&rows[50]));
    assert_eq!(sample.nulls, Vec::from_iter((0..100).filter(|&at| rows[at] % 3 == 0)));
    assert_eq!(sample, read::sample(&whole, 100, 1).unwrap());
    assert_ne!(sample, read::sample(&whole, 100, 2).unwrap());
    let error = read::sample(&whole, 1001, 1).unwrap_err().to_string();
    assert!(error.contains("1001") && error.contains("1000"), "{error}");
}

#[test]
fn real_files_give_their_known_figures() {
    let Some(data) = std::env::var_os("BREAKEVEN_TEST_DATA") else { return };
    let input = |name: &str, columns| {
        let path: PathBuf = Path::new(&data).join("inputs").join(name);
        FileInput { paths: vec![path], columns, header: None }
    };
    let column = |name, column: &str| input(name, Some(Columns::Name(column.into())));
    let one = |kind, input| read_all(kind, &[&input]).unwrap().remove(0);

    let counts = one(Numbers, column("flights-airport.csv", "count")).array;
    assert_eq!((counts.len(), counts.cast::<i32>().iter().sum()), (5366, 7_009_728));
    let sides = [&column("airports.csv", "iata"), &column("flights-airport.csv", "origin")];
    let sides = read_all(Keys, &sides).unwrap();
    let [airports, origins] = [0, 1].map(|side| HashSet::<_>::from_iter(ids(&sides[side])));
    assert_eq!((airports.len(), origins.len()), (3376, 303));
    assert!(origins.is_subset(&airports));

    let base = one(Vectors, input("sift-dataset-5k.tsv", Some(Columns::Range([0, 128])))).array;
    let queries = one(Vectors, input("sift-query-3.tsv", None)).array;
    assert_eq!((base.shape(), queries.shape()), (&[5000, 128][..], &[3, 128][..]));
    let pairs = base.cast::<f32>()[3030 * 128..].iter().zip(&queries.cast::<f32>()[..128]);
    assert_eq!(pairs.map(|(a, b)| (a - b) * (a - b)).sum::<f32>(), 57280.0);

    let graphs = [
        ("facebook_combined.txt", (88234, 4039, false)),
        ("karate.mtx", (78, 34, true)),
        ("bcsstk13.mtx", (42943, 2003, true)),
        ("cryg2500.mtx", (12349, 2500, false)),
    ];
    for (name, expected) in graphs {
        let graph = one(Edges, input(name, None));
        assert_eq!((graph.array.rows(), graph.vertices, graph.symmetric), expected);
    }
}

fn rubbish() -> impl Strategy<Value = Vec<u8>> {
    let pieces = [
        ",",
        ";",
        "\t",
        " ",
        "\n",
        "\n",
        "\r",
        "\"",
        "#",
        "# ",
        "%",
        "n",
        "0",
        "1",
        "2",
        "-",
        ".",
        "e9",
        "\u{feff}",
        "\u{1a}",
        "sep=",
        "total",
        "9223372036854775807",
    ];
    let text = prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..24);
    let text = text.prop_map(|pieces| pieces.concat().into_bytes());
    prop_oneof![4 => text, 1 => prop::collection::vec(any::<u8>(), 0..40)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn rubbish_is_read_or_refused_without_a_panic(bytes in rubbish(), header: Option<bool>) {
        let banner = b"%%MatrixMarket matrix coordinate pattern general\n";
        let mut inputs = [
            csv(&bytes),
            csv(&bytes).named("n"),
            csv(&bytes).at(1),
            file("fvecs", &bytes),
            file("mtx", [banner, &bytes[..]].concat()),
            file("npy", [b"\x93NUMPY\x01\x00", &bytes[..]].concat()),
            npy_file("<u2", "True", &format!("({}, 2)", bytes.len() / 4), &bytes),
        ];
        for Input { input, .. } in &mut inputs {
            input.header = header;
            for kind in [Numbers, Keys, Vectors, Edges] {
                for file in read_all(kind, &[input]).unwrap_or_default() {
                    prop_assert!(file.nulls.iter().all(|&row| row < file.array.rows()));
                }
            }
        }
    }

    #[test]
    fn tables_round_trip(
        rows in prop::collection::vec(("[ab]([ ,;\"\n|]{1,2}[ab])?", any::<Option<i64>>()), 1..40),
        separator in prop::sample::select(&[",", ";", "\t", "|"][..]),
        end in prop::sample::select(&["\n", "\r\n", "\r"][..]),
    ) {
        let mut text = format!("k{separator}n{end}");
        for (key, value) in &rows {
            let value = value.map(|value| value.to_string()).unwrap_or_default();
            text += &format!("\"{}\"{separator}{value}{end}", key.replace('"', "\"\""));
        }
        let numbers = csv(&text).named("n").read(Numbers);
        let nulls = (0..rows.len()).filter(|&row| rows[row].1.is_none());
        prop_assert_eq!(&numbers.nulls, &Vec::from_iter(nulls));
        if numbers.nulls.len() < rows.len() {
            let values: Vec<_> = rows.iter().map(|row| row.1.unwrap_or(0)).collect();
            prop_assert_eq!(&*numbers.array, &Array::from_slice(&values));
        }
        let keys = csv(&text).named("k").read(Keys);
        for (row, code) in ids(&keys).iter().enumerate() {
            let first = ids(&keys).iter().position(|other| other == code);
            prop_assert_eq!(first, rows.iter().position(|other| other.0 == rows[row].0));
        }
    }

    #[test]
    fn graphs_round_trip(
        edges in prop::collection::vec(any::<[u32; 2]>(), 1..40),
        gap in prop::sample::select(&[" ", "\t", "   ", ",", ", "][..]),
    ) {
        let list: String = edges.iter().map(|[from, to]| format!("{from}{gap}{to}\n")).collect();
        let mut matrix = "%%MatrixMarket matrix coordinate pattern general\n".to_string();
        matrix += &format!("4294967296 4294967296 {}\n", edges.len());
        for edge in &edges {
            let [row, column] = edge.map(|id| u64::from(id) + 1);
            matrix += &format!("{row} {column}\n");
        }
        for text in [list, matrix] {
            let graph = file("txt", text).read(Edges);
            prop_assert_eq!(ids(&graph), edges.as_flattened());
        }
    }
}

#[test]
fn a_parquet_decimal_that_64_bits_cannot_hold_is_refused_in_any_row_groups() {
    use parquet::data_type::{FixedLenByteArray, FixedLenByteArrayType};
    use parquet::file::writer::SerializedFileWriter;

    let values = [10_i128.pow(24), 123_456_789_012_345_678]
        .map(|digits| FixedLenByteArray::from(digits.to_be_bytes().to_vec()));
    for rows in [1, 2] {
        let schema = "message m { required fixed_len_byte_array(16) v (DECIMAL(38, 18)); }";
        let schema = parquet::schema::parser::parse_message_type(schema).unwrap();
        let mut writer =
            SerializedFileWriter::new(Vec::new(), schema.into(), Arc::default()).unwrap();
        for values in values.chunks(rows) {
            let mut group = writer.next_row_group().unwrap();
            let mut column = group.next_column().unwrap().unwrap();
            column.typed::<FixedLenByteArrayType>().write_batch(values, None, None).unwrap();
            column.close().unwrap();
            group.close().unwrap();
        }
        let input = file("parquet", writer.into_inner().unwrap()).named("v");
        input.refused(Numbers, &["does not fit a signed 64 bits"]);
    }
}
