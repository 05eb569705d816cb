//! Lines between the conductor and a worker, whatever they hold.

use std::io::{BufReader, Read};

use breakeven::model::Case;
use breakeven::protocol::{Reply, Request, read_line, write_line};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn an_endless_line_and_deep_nesting_are_refused() {
    let error = read_line(&mut BufReader::new(std::io::repeat(b'x').take(1 << 40))).unwrap_err();
    assert!(error.to_string().contains("longer than"));
    let deep = format!("{{\"ok\":{}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    assert!(serde_json::from_str::<Reply>(&deep).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_name_and_number_arrive_as_they_left(
        name in "(?s).{0,12}[\n\r\"\\\\ ]?",
        whole: i64,
        real in prop::num::f64::NORMAL,
    ) {
        let case = Case::new(&name).with("whole", whole).with("real", real).with(&name, &*name);
        let sent = [Request::Plan { case }, Request::Unload];
        let mut wire = Vec::new();
        sent.iter().for_each(|request| write_line(&mut wire, request).unwrap());
        let mut wire = &wire[..];
        for request in sent {
            let line = read_line(&mut wire).unwrap().unwrap();
            prop_assert_eq!(serde_json::from_str::<Request>(&line).unwrap(), request);
        }
        prop_assert_eq!(read_line(&mut wire).unwrap(), None);
    }

    #[test]
    fn a_reply_that_is_cut_short_is_no_reply(text in ".{0,20}", cut: prop::sample::Index) {
        let whole = serde_json::to_vec(&Reply::Ok(serde_json::json!([text, 12345]))).unwrap();
        let line = read_line(&mut &whole[..cut.index(whole.len())]).unwrap().unwrap_or_default();
        prop_assert!(serde_json::from_str::<Reply>(&line).is_err());
    }
}
