use std::fs;
use std::os::unix::ffi::OsStrExt;

use breakeven::data::{Array, Data, Files};
use breakeven::model::Case;

use super::harness::{assert_right, assert_right_on, refusal, rejection};

fn case(size: usize) -> Case {
    Case::new("external_sort").with("size", size)
}

fn file_of(folder: &tempfile::TempDir, records: impl Iterator<Item = [u8; 100]>) -> Data {
    let path = folder.path().join("records");
    fs::write(&path, records.collect::<Vec<_>>().as_flattened()).unwrap();
    Data::new().with("records", path).with("scratch", folder.path().to_owned())
}

#[test]
fn in_one_pass_and_in_two() {
    for size in [0, 1, 557, 558, 6001] {
        assert_eq!(assert_right(&case(size)).answer["records"], size);
    }
}

#[test]
fn keys_that_repeat_descend_or_differ_only_at_their_ends() {
    let keys: [fn(u32) -> u32; 3] =
        [|row| row % 3, |row| !row, |row| row.wrapping_mul(40_503) & 0xffff];
    for key in keys {
        let folder = tempfile::tempdir().unwrap();
        let record = |row: u32| {
            let mut record = [0xff; 100];
            record[6..10].copy_from_slice(&key(row).to_be_bytes());
            record[10..14].copy_from_slice(&row.to_le_bytes());
            record
        };
        assert_right_on(&case(3000), &file_of(&folder, (0..3000).map(record)));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "a scratch file is left");
    }
}

#[test]
fn the_oracle_refuses_wrong_files_and_never_removes_the_input() {
    let folder = tempfile::tempdir().unwrap();
    let inputs = file_of(&folder, [[2; 100], [1; 100]].into_iter());
    for (name, firsts, fault) in [
        ("a", [2, 1], "out of order"),
        ("a", [1, 1], "same records"),
        ("records", [2, 1], "not a new file"),
    ] {
        let path = folder.path().join(name);
        fs::write(&path, firsts.map(|byte| [byte; 100]).as_flattened()).unwrap();
        let got = Data::new().with("path", Array::from_slice(path.as_os_str().as_bytes()));
        assert!(rejection(&case(2), &inputs, &got).contains(fault));
    }
    assert!(folder.path().join("records").exists());
}

#[test]
fn too_little_memory_is_refused() {
    assert!(
        refusal(&case(1_000_000).with("memory", 100_000), &Files::new()).contains("raise `memory`")
    );
}
