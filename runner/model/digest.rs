//! Names that follow from contents.

use sha2::{Digest, Sha256};

/// The first `digits` of the SHA-256 hash, in hexadecimal.
pub fn hex_digest(contents: impl AsRef<[u8]>, digits: usize) -> String {
    Sha256::digest(contents).iter().take(digits / 2).map(|byte| format!("{byte:02x}")).collect()
}
