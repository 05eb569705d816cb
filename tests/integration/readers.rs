//! Users' files, as people save them.

use breakeven::data::read::npy;
use breakeven::data::{Array, Dtype};

#[test]
fn npy_round_trips_every_type_and_shape() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("array.npy");
    for &dtype in Dtype::ALL {
        for shape in [&[][..], &[0], &[5], &[0, 3], &[3, 0], &[4, 3], &[2, 3, 4]] {
            let mut array = Array::zeroed(dtype, shape);
            array.bytes_mut().iter_mut().zip(1..=255).for_each(|(byte, value)| *byte = value);
            npy::save(&path, &array).unwrap();
            assert_eq!(npy::load(&path).unwrap(), array);
        }
    }
    let several_chunks = Array::from_fn(1_100_000, |index| index as u64);
    npy::save(&path, &several_chunks).unwrap();
    assert_eq!(npy::load(&path).unwrap(), several_chunks);
}
