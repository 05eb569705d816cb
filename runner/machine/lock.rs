//! One measurement at a time, since two would spoil each other's timings.

use std::fs::{File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};

const VARIABLE: &str = "BREAKEVEN_LOCK";
/// Not in `TMPDIR`, which differs from user to user and from job to job.
const DEFAULT: &str = "/tmp/breakeven.lock";

/// The system releases it when this process ends, however that happens.
pub struct Lock {
    _file: File,
}

impl Lock {
    /// If the machine is taken, this says so through `tell`, and waits.
    pub fn take(tell: impl FnOnce(&str)) -> Result<Self> {
        let path = std::env::var_os(VARIABLE).filter(|path| !path.is_empty());
        let path = Path::new(path.as_deref().unwrap_or(DEFAULT.as_ref()));
        let take = || {
            let file = open(path)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) => {
                    tell(&format!(
                        "Waiting for another breakeven to finish measuring. It holds {}; \
                         {VARIABLE} names another lock.",
                        path.display()
                    ));
                    file.lock()?;
                }
            }
            Ok(Self { _file: file })
        };
        take().with_context(|| {
            format!("cannot lock {}; name another file with {VARIABLE}", path.display())
        })
    }
}

/// Reading is enough to lock a file, and is all that another user may do with it.
fn open(path: &Path) -> io::Result<File> {
    match File::create_new(path) {
        Ok(file) => file.set_permissions(Permissions::from_mode(0o644)).map(|()| file),
        Err(_) if path.exists() => File::open(path),
        Err(error) => Err(error),
    }
}
