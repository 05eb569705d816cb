//! A folder of a git repository, whose sides can be chosen, frozen and built.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::cache::Built;
use super::git::Git;
use super::layout::Layout;
use super::obstacle::Obstacle;
use super::repository::Repository;
use super::source::Source;
use super::workshop::Workshop;
use super::{choose, stamp};
use crate::model::Commit;
use crate::suite::{self, Recipe};

/// Errors that a caller may want to tell apart hold an [`Obstacle`].
#[derive(Debug)]
pub struct Project {
    repository: Repository,
    folder: PathBuf,
    recipe: Option<Recipe>,
}

impl Project {
    /// The project whose `breakeven.toml`, if it has one, is in `folder`.
    pub fn find(folder: &Path) -> Result<Self> {
        let folder =
            folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
        let root = Git::at(&folder).path(&["--show-toplevel"]).context(
            "comparing commits needs a git checkout; without one, give --baseline-bin FILE",
        )?;
        let root = root.canonicalize()?;
        // Here its recipe and its acceptances would go unread, and the gate would pass.
        let mut within = folder.ancestors().take_while(|it| it.starts_with(&root));
        if let Some(home) = within.find(|it| suite::is_project(it)).filter(|&home| home != folder) {
            bail!("this project's breakeven.toml is in {}; run the command there", home.display());
        }
        let repository = Repository::at(&root, |_| {});
        Ok(Self { repository, recipe: suite::read_recipe(&folder)?, folder })
    }

    /// `notify` is given a line before each fetch, build or wait.
    pub fn with_progress(mut self, notify: fn(&str)) -> Self {
        self.repository.notify = notify;
        self
    }

    /// The working tree's `build` and `worker`.
    pub fn recipe(&self) -> Option<&Recipe> {
        self.recipe.as_ref()
    }

    /// The commit that `revision` names, fetched if a shallow clone lacks it.
    ///
    /// With none, it is the merge base with the default branch; on that branch, `HEAD` if tracked
    /// files have changed, else its first parent; and for a pull request's merge commit, its base.
    pub fn baseline(&self, revision: Option<&str>) -> Result<Commit> {
        let hash = match revision {
            Some(revision) => choose::named(&self.repository, revision)?,
            None => choose::default(&self.repository)?,
        };
        self.repository.commit(&hash)
    }

    /// The hashes of the first-parent commits in `FROM..TO`, or up to a lone commit, oldest first.
    pub fn range(&self, range: &str) -> Result<Vec<String>> {
        let repository = &self.repository;
        let hash =
            |name: &str| choose::named(repository, if name.is_empty() { "HEAD" } else { name });
        let Some((from, to)) = range.split_once("..") else {
            return repository.first_parents(&[&hash(range)?]);
        };
        let (start, end) = (hash(from)?, hash(to)?);
        let is_ancestor =
            || repository.git.optional(&["merge-base", "--is-ancestor", &start, &end]);
        if start == end || repository.deepen_until(is_ancestor)?.is_none() {
            bail!(Obstacle::BadRange(range.into()));
        }
        repository.first_parents(&[&format!("{start}..{end}")])
    }

    pub fn source(&self, commit: &Commit) -> Result<Source> {
        Source::of_commit(&self.repository, commit, self.workshop()?.objects()?)
    }

    /// The working tree as it is now, with the untracked files that git does not ignore.
    ///
    /// `outputs` are the report folder and the like, which would make every snapshot a new one.
    pub fn snapshot(&self, outputs: &[&Path]) -> Result<Source> {
        let existing = outputs.iter().filter_map(|output| output.canonicalize().ok());
        let outputs: Vec<_> = existing.filter(|output| !self.folder.starts_with(output)).collect();
        Source::of_working_tree(&outputs, self.workshop()?.objects()?)
    }

    /// Writes a source's files out for as long as it lives, and gives the project's folder there.
    pub fn unpack(&self, source: &Source) -> Result<PathBuf> {
        Ok(source.unpack()?.join(self.subfolder()?))
    }

    /// The worker that the source's own `breakeven.toml` describes, from the cache if it is there.
    pub fn build(&self, source: &Source, layout: Layout) -> Result<Built> {
        let stamp = stamp::stamp(&source.tree, layout, &self.folder);
        let workshop = self.workshop()?.lock()?;
        if let Some(built) = workshop.cache().get(&stamp)? {
            return Ok(built);
        }
        workshop.cache().add(&stamp, &workshop.build(source, self.subfolder()?, layout, &stamp)?)
    }

    /// The path from the project's folder to `file`, if that is in the repository.
    pub fn relative(&self, file: &Path) -> Option<PathBuf> {
        let file = file.canonicalize().ok()?;
        let up: PathBuf = self.subfolder().ok()?.iter().map(|_| "..").collect();
        Some(up.join(file.strip_prefix(&self.repository.git.folder).ok()?))
    }

    fn subfolder(&self) -> Result<&Path> {
        Ok(self.folder.strip_prefix(&self.repository.git.folder)?)
    }

    fn workshop(&self) -> Result<Workshop<'_>> {
        Workshop::open(&self.repository, &self.folder)
    }
}
