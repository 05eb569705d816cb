//! What a reader hands to an op.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Array;

/// A case's file inputs, by input name.
pub type Files = BTreeMap<String, FileData>;

/// One input, read from the user's files. Nothing in it has been rounded, except vectors.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileData {
    /// By the input's kind:
    /// - numbers: `i32` if they all fit, else `i64`; `f32` or `f64` if any has a fraction;
    /// - keys: `u32`, equal exactly where the files' keys are equal;
    /// - vectors: `f32`, a row each;
    /// - edges: `u32`, in rows of source and target.
    pub array: Arc<Array>,
    /// The rows, ascending, whose cell was empty. They hold 0.
    pub nulls: Vec<usize>,
    /// The file and column, for messages: ``column `count` of flights.csv``.
    pub origin: String,
    /// The type that the file held: `integer`, `decimal`, `text`, or an array's own.
    pub file_type: String,
    /// For edges: one more than the highest id, or the number that the file declares.
    pub vertices: usize,
    /// For edges: the file lists one direction of edges that go both ways.
    pub symmetric: bool,
}
