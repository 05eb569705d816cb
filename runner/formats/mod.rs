//! Other tools' files.

pub mod export;
