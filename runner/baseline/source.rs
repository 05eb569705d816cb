//! The files of one side, frozen as one git tree with its submodules filled in.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

use super::git::Git;
use super::repository::Repository;
use super::submodules;
use crate::model::Commit;

/// What a worker is built from. Later edits do not change it.
#[derive(Debug)]
pub struct Source {
    /// For messages: `the working tree`, or `commit 1a2b3c4d5e`.
    pub name: String,
    /// Equal for sources with the same files.
    pub tree: String,
    pub(super) objects: Objects,
}

impl Source {
    pub(super) fn of_commit(
        repository: &Repository,
        commit: &Commit,
        objects: Objects,
    ) -> Result<Self> {
        objects.git.text(&["read-tree", &commit.hash])?;
        submodules::fill_in(repository, &commit.hash, &objects)?;
        Self::of_index(format!("commit {:.10}", commit.hash), objects)
    }

    /// Untracked files in `outputs` are left out.
    pub(super) fn of_working_tree(outputs: &[PathBuf], objects: Objects) -> Result<Self> {
        let root = &objects.git.folder;
        let mut names = Vec::new();
        for file in working_files(root, outputs)? {
            names.extend(file.strip_prefix(root)?.as_os_str().as_bytes());
            names.push(0);
        }
        let list = objects.folder.path().join("files");
        fs::write(&list, names)?;
        // The index starts empty, so git reads every file, whatever it was told to assume.
        objects.git.run(&["update-index", "--add", "-z", "--stdin"], File::open(list)?.into())?;
        Self::of_index("the working tree".into(), objects)
    }

    /// Gives the root of the files.
    pub(super) fn unpack(&self) -> Result<PathBuf> {
        let root = self.objects.path().join("checkout");
        fs::create_dir_all(&root)?;
        let git = self.objects.git.clone().with("GIT_WORK_TREE", &root);
        git.text(&["read-tree", "--reset", "-u", &self.tree])?;
        Ok(root)
    }

    fn of_index(name: String, objects: Objects) -> Result<Self> {
        // A partial clone fetches its files later, all at once.
        Ok(Self { name, tree: objects.git.text(&["write-tree", "--missing-ok"])?, objects })
    }
}

/// Tracked files, and untracked ones that are not ignored, here and in repositories within.
fn working_files(root: &Path, outputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let list = |arguments: &[&str]| -> Result<Vec<PathBuf>> {
        let names = Git::at(root).records(arguments)?;
        Ok(names.iter().map(|name| root.join(OsStr::from_bytes(name))).collect())
    };
    let mut untracked = list(&["ls-files", "-z", "--others", "--exclude-standard"])?;
    untracked.retain(|path| !outputs.iter().any(|output| path.starts_with(output)));

    let mut files = Vec::new();
    for path in list(&["ls-files", "-z", "--cached"])?.into_iter().chain(untracked) {
        match path.symlink_metadata() {
            Ok(_) if is_behind_link(&path) => {}
            Ok(found) if !found.is_dir() => files.push(path),
            Ok(_) if path.join(".git").exists() => files.extend(working_files(&path, outputs)?),
            // Deleted, or a submodule that was never initialized.
            _ => {}
        }
    }
    Ok(files)
}

/// Whether a link has replaced a folder that held this tracked file.
fn is_behind_link(path: &Path) -> bool {
    path.ancestors().skip(1).any(Path::is_symlink)
}

/// A passing index and object store that borrows from the user's, so that theirs gains nothing.
#[derive(Debug)]
pub(super) struct Objects {
    folder: TempDir,
    pub git: Git,
}

impl Objects {
    pub fn new(repository: &Repository, within: &Path) -> Result<Self> {
        let folder = TempDir::new_in(within)?;
        fs::create_dir(folder.path().join("info"))?;
        let git = repository.git.clone().with("GIT_OBJECT_DIRECTORY", folder.path());
        let objects = Self { git: git.with_index(&folder.path().join("index")), folder };
        objects.borrow_from(&repository.git.path(&["--git-path", "objects"])?)?;
        Ok(objects)
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn borrow_from(&self, store: &Path) -> Result<()> {
        let list = self.path().join("info/alternates");
        let mut list = File::options().create(true).append(true).open(list)?;
        Ok(list.write_all(&[store.as_os_str().as_bytes(), b"\n"].concat())?)
    }
}
