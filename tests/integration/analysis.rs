//! Statistics and verdicts, on made-up curves whose truth is known.

use breakeven::analysis::verdicts;
use breakeven::model::VerdictKind;

use crate::made_up::MadeUp;

#[test]
fn a_scan_wins_only_when_resident() {
    let verdict = verdicts(&MadeUp::scan("sum").run()).remove(0);
    println!("{verdict:#?}");
    assert_eq!(verdict.verdict, VerdictKind::GoIfResident);
}
