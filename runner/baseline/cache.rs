//! Built workers, kept by their stamps.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;

/// Beyond this many, those that were used longest ago go.
const CAPACITY: usize = 12;

/// A worker, which stays in the cache for as long as this lives.
#[derive(Debug)]
pub struct Built {
    pub program: PathBuf,
    /// What the program must say in its `Hello`.
    pub stamp: String,
    _shared_lock: File,
}

/// To be used under the workshop's lock.
pub struct Cache {
    pub folder: PathBuf,
}

impl Cache {
    pub fn get(&self, stamp: &str) -> Result<Option<Built>> {
        self.program(stamp).exists().then(|| self.hold(stamp)).transpose()
    }

    /// An entry appears whole or not at all.
    pub fn add(&self, stamp: &str, program: &Path) -> Result<Built> {
        fs::create_dir_all(&self.folder)?;
        let partial = self.folder.join("partial");
        fs::copy(program, &partial)?;
        File::open(&partial)?.sync_all()?;
        fs::rename(partial, self.program(stamp))?;
        let built = self.hold(stamp)?;
        self.trim()?;
        Ok(built)
    }

    fn program(&self, stamp: &str) -> PathBuf {
        self.folder.join(format!("worker-{stamp}"))
    }

    fn hold(&self, stamp: &str) -> Result<Built> {
        let program = self.program(stamp);
        let file = File::open(&program)?;
        file.lock_shared()?;
        file.set_modified(SystemTime::now())?;
        Ok(Built { program, stamp: stamp.into(), _shared_lock: file })
    }

    fn trim(&self) -> Result<()> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            entries.push((Reverse(entry.metadata()?.modified()?), entry.path()));
        }
        entries.sort();
        for (_, program) in entries.iter().skip(CAPACITY) {
            let is_unused = File::open(program)?.try_lock().is_ok();
            if is_unused {
                fs::remove_file(program)?;
            }
        }
        Ok(())
    }
}
