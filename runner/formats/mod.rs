//! Other tools' files.

pub mod export;
pub mod import;
