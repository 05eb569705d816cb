//! Temporary folders that outlive a kill only until the next one is made.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use tempfile::TempDir;

/// Dropping it removes it. Its lock shows that its owner lives.
pub struct Scratch {
    folder: TempDir,
    _lock: File,
}

impl Scratch {
    /// Also removes the folders with this prefix whose owners died.
    pub fn new(parent: &Path, prefix: &str) -> io::Result<Self> {
        remove_abandoned(parent, prefix);
        loop {
            let folder = TempDir::with_prefix_in(prefix, parent)?;
            // Until it is locked, another process may take it for abandoned.
            let lock = match File::open(&folder) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                opened => opened?,
            };
            // On a file system with no locks, nothing is taken for abandoned either.
            _ = lock.lock();
            if folder.path().exists() {
                return Ok(Self { folder, _lock: lock });
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Failures are ignored: such a folder may be another user's.
fn remove_abandoned(parent: &Path, prefix: &str) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(prefix)
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && let Ok(folder) = File::open(entry.path())
            && folder.try_lock().is_ok()
        {
            _ = fs::remove_dir_all(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_abandoned_folders_are_removed() {
        let parent = TempDir::new().unwrap();
        let living = Scratch::new(parent.path(), "ours-").unwrap();
        let [dead, other] = ["ours-dead", "theirs"].map(|name| parent.path().join(name));
        fs::create_dir_all(dead.join("inputs")).unwrap();
        fs::create_dir(&other).unwrap();
        Scratch::new(parent.path(), "ours-").unwrap();
        assert!(living.path().exists() && other.exists() && !dead.exists());
    }
}
