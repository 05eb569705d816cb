//! Which ceiling binds a series.

use breakeven::analysis::{Ceiling, roofline};
use breakeven::model::{Ceilings, Machine};

use super::assert_near;
use crate::made_up::MadeUp;

#[test]
fn each_series_is_held_to_the_ceiling_that_binds_it() {
    let mut run = MadeUp::scan("sum").noise(0.0, 0).run();
    run.cases[5].cost.flops *= 1e3;
    let place = |case: usize, series: usize| {
        roofline(&run.machine, &run.cases[case], &run.cases[case].series[series]).unwrap()
    };
    let [one_thread, all_threads, transfer, _] = [0, 1, 2, 3].map(|series| place(6, series));
    assert_eq!((one_thread.ceiling, one_thread.limit), (Ceiling::Memory, 12e9));
    assert_near(one_thread.share, 10.0 / 12.0, 1e-3);
    assert_near(all_threads.bytes_per_second, 88.7e9, 1e-2);
    assert_eq!(transfer.ceiling, Ceiling::Bus);
    assert_eq!(place(0, 3).ceiling, Ceiling::SubmitFloor);
    assert_eq!(place(5, 3).ceiling, Ceiling::Arithmetic);
    assert!(place(0, 0).in_cache && !one_thread.in_cache);

    let unmeasured = Machine { ceilings: Ceilings::default(), ..run.machine.clone() };
    let case = &run.cases[0];
    assert!(case.series.iter().all(|series| roofline(&unmeasured, case, series).is_none()));
}
