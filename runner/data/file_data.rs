//! What a reader hands to an op.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Array;

/// A case's file inputs, by input name.
pub type Files = BTreeMap<String, FileData>;

/// One input, read from the user's files. Vectors are rounded to `f32`, and text that is too long
/// for a 64-bit decimal to the nearest `f64`; all else is exact.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileData {
    /// By the input's kind:
    /// - numbers: integers and decimals as `i32` if they all fit, else `i64`; other numbers as
    ///   `f32` where that holds them all exactly, else `f64`. An array of `f32` stays one;
    /// - keys: `u32`, equal exactly where the files' keys are equal;
    /// - vectors: `f32`, a row each;
    /// - edges: `u32`, in rows of source and target;
    /// - text: `u8`, with words in lower case between spaces, and a line break after each document;
    /// - a matrix: `u32`, in rows of an entry's row, its column and the bits of its `f32` value.
    ///   Both triangles of a symmetric one are there.
    pub array: Arc<Array>,
    /// The rows, ascending, whose cell was empty. They hold 0.
    pub nulls: Vec<usize>,
    /// The file and column, for messages: ``column `count` of flights.csv``.
    pub origin: String,
    /// The type that the file held: `integer`, `decimal`, `text`, or an array's own.
    pub file_type: String,
    /// For numbers: how many of each integer's digits follow the decimal point.
    pub scale: u32,
    /// For keys: they are a dictionary's codes, not the file's own numbers.
    pub encoded: bool,
    /// For keys: some of the case's are negative, and so out of order as `u32`.
    pub signed: bool,
    /// For edges: one more than the highest id, or the number that the file declares.
    pub vertices: usize,
    /// For edges: the file lists one direction of edges that go both ways.
    pub symmetric: bool,
    /// For a matrix: its rows and columns.
    pub dimensions: [usize; 2],
}
