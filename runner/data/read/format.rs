//! Which reader a file needs.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::text::Blocks;
use super::{matrix_market, npy};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    /// A table or an edge list.
    Text,
    MatrixMarket,
    Npy,
    Fvecs,
    Parquet,
}

const EXPORT: &str = "export the column as Parquet, CSV or .npy";
const UNPACK: &str = "decompress it first";

/// First bytes, extensions, name and remedy.
const REFUSED: [(&[u8], &[&str], &str, &str); 8] = [
    (b"ARROW1\0", &["arrow", "feather"], "Arrow", EXPORT),
    (b"\x1f\x8b", &["gz", "tgz"], "A gzip-compressed file", UNPACK),
    (b"\x28\xb5\x2f\xfd", &["zst"], "A zstd-compressed file", UNPACK),
    (b"\xfd7zXZ", &["xz"], "An xz-compressed file", UNPACK),
    (b"BZh91AY", &["bz2"], "A bzip2-compressed file", UNPACK),
    (b"PK\x03\x04", &["zip"], "A zip-compressed file (.zip, .npz, .xlsx)", "save CSV or .npy"),
    (b"\xd0\xcf\x11\xe0", &["xls"], "An Excel workbook", EXPORT),
    (b"{\"", &["json", "jsonl", "ndjson"], "JSON", EXPORT),
];

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        let mut start = Vec::new();
        File::open(path)?.take(8).read_to_end(&mut start)?;
        let extension = extension(path);
        // A .fvecs file starts with a number, which could be anything's signature.
        if extension == "fvecs" {
            return Ok(Self::Fvecs);
        }
        for (signature, extensions, name, remedy) in REFUSED {
            if start.starts_with(signature) || extensions.contains(&extension.as_str()) {
                bail!("{name} is not supported; {remedy}");
            }
        }
        if start.starts_with(b"PAR1\x15") || ["parquet", "pq"].contains(&extension.as_str()) {
            return Ok(Self::Parquet);
        }
        if start.starts_with(npy::MAGIC) || extension == "npy" {
            return Ok(Self::Npy);
        }
        let first = Blocks::open(path)?.first()?.bytes;
        ensure!(
            !first.contains(&0),
            "it holds a NUL byte, but is not Parquet, .npy or .fvecs; save text as UTF-8"
        );
        let is_matrix = extension == "mtx" || matrix_market::has_banner(&first);
        Ok(if is_matrix { Self::MatrixMarket } else { Self::Text })
    }
}

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
