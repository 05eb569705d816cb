//! Putting each submodule's files, at the commit recorded for it, in place of its link.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::Result;

use super::repository::Repository;
use super::source::Objects;

/// `commit` is in the index of `objects` already.
pub fn fill_in(repository: &Repository, commit: &str, objects: &Objects) -> Result<()> {
    let git_folder = repository.git.path(&["--git-dir"])?;
    Filler { repository, objects }.fill(commit, Path::new(""), &git_folder)
}

struct Filler<'a> {
    repository: &'a Repository,
    objects: &'a Objects,
}

impl Filler<'_> {
    /// `commit` lies at `place`, and comes from the repository in `git_folder`.
    fn fill(&self, commit: &str, place: &Path, git_folder: &Path) -> Result<()> {
        let git = &self.objects.git;
        for (path, linked) in self.links(commit)? {
            let place = place.join(&path);
            let remove = ["update-index", "--force-remove", "--"].map(OsStr::new);
            git.run(&[&remove[..], &[place.as_os_str()]].concat(), Stdio::null())?;

            let kept = self.name(commit, &path)?.map(|name| git_folder.join("modules").join(name));
            // One that the user has not initialized is absent from both sides.
            let Some(git_folder) = self.find(&linked, &place, kept)? else { continue };
            let mut prefix = OsString::from("--prefix=");
            prefix.push(place.join(""));
            git.run(&["read-tree".into(), "-i".into(), prefix, (&linked).into()], Stdio::null())?;
            self.fill(&linked, &place, &git_folder)?;
        }
        Ok(())
    }

    /// Makes a submodule's commit readable, and gives its repository. Git has `kept` that of a
    /// submodule which has since been moved or removed.
    fn find(&self, commit: &str, place: &Path, kept: Option<PathBuf>) -> Result<Option<PathBuf>> {
        if let Some(kept) = kept.filter(|kept| kept.is_dir()) {
            self.objects.borrow_from(&kept.join("objects"))?;
            if self.objects.git.optional(&["cat-file", "-e", commit])?.is_some() {
                return Ok(Some(kept));
            }
        }
        let folder = self.repository.git.folder.join(place);
        if !folder.join(".git").exists() {
            return Ok(None);
        }
        let submodule = Repository::at(&folder, self.repository.notify);
        submodule.fetch_commit(commit)?;
        self.objects.borrow_from(&submodule.git.path(&["--git-path", "objects"])?)?;
        submodule.git.path(&["--git-dir"]).map(Some)
    }

    /// Each submodule's path and commit.
    fn links(&self, commit: &str) -> Result<Vec<(PathBuf, String)>> {
        let link = |record: &Vec<u8>| {
            let mut fields = record.strip_prefix(b"160000 commit ")?.splitn(2, |&b| b == b'\t');
            let hash = String::from_utf8_lossy(fields.next()?).into();
            Some((OsStr::from_bytes(fields.next()?).into(), hash))
        };
        let records = self.objects.git.records(&["ls-tree", "-r", "-z", commit])?;
        Ok(records.iter().filter_map(link).collect())
    }

    /// What `.gitmodules` calls the submodule at `path`.
    fn name(&self, commit: &str, path: &Path) -> Result<Option<String>> {
        let file = format!("--blob={commit}:.gitmodules");
        let settings = self.objects.git.optional(&["config", "-z", &file, "--list"])?;
        let name = |setting: &str| {
            let (key, value) = setting.split_once('\n')?;
            let name = key.strip_prefix("submodule.")?.strip_suffix(".path")?;
            (Path::new(value) == path).then(|| name.to_owned())
        };
        Ok(settings.and_then(|settings| settings.split('\0').find_map(name)))
    }
}
