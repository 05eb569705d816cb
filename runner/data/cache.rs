//! Where what is slow to work out is kept between runs.

use std::path::PathBuf;

/// The folder `name` among this user's caches of breakeven. It may not exist yet.
pub fn cache_folder(name: &str) -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty());
    let caches =
        chosen.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
    Some(caches.join("breakeven").join(name))
}
