//! The flags that choose a comparison's two sides, and the programs and suites that they lead to.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::exit::{Outcome, bad_input, failed};
use super::report::Places;
use super::selection::Selection;
use super::version::{Program, Version};
use crate::baseline::{self, Layout, Project};
use crate::measure::paired::Sides;
use crate::measure::{Crew, Launch};
use crate::model::{Acceptance, Bench, Catalog, Comparison, Machine};
use crate::suite;

#[derive(clap::Args)]
pub struct Choice {
    /// The commit to compare with [default: the merge base with the default branch]
    #[arg(long, value_name = "REV")]
    baseline: Option<String>,

    /// A ready program to compare with, in place of a commit
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    baseline_bin: Option<PathBuf>,

    /// A ready program to judge, in place of the working tree or this program
    #[arg(long, value_name = "FILE")]
    candidate_bin: Option<PathBuf>,

    /// Compare the candidate with itself, to learn the machine's noise
    #[arg(long, conflicts_with_all = ["baseline", "baseline_bin"])]
    self_test: bool,
}

pub struct Lineup {
    /// Names the baseline, and has no findings.
    pub comparison: Comparison,
    /// What each side runs unless it is built.
    ready: Sides<Launch>,
    checkout: Option<Checkout>,
}

/// What a baseline that is a commit brings with it.
struct Checkout {
    project: Project,
    baseline: Version,
    /// The working tree, if the candidate is to be built from it.
    candidate: Option<Program>,
}

impl Lineup {
    pub fn choose(choice: &Choice, this_program: Launch, places: &Places) -> Outcome<Self> {
        let mut comparison = Comparison { self_test: choice.self_test, ..Comparison::default() };
        let mut given = |flag: &str, file: &Option<PathBuf>, otherwise: &Launch| -> Outcome<_> {
            let Some(file) = file else { return Ok(otherwise.clone()) };
            comparison.flags.extend([flag.into(), file.display().to_string()]);
            // A bare name would be looked for in PATH.
            let program = file.canonicalize().with_context(|| format!("{flag} {}", file.display()));
            Ok(Launch { program: program.map_err(bad_input)?, ..this_program.clone() })
        };
        let candidate = given("--candidate-bin", &choice.candidate_bin, &this_program)?;
        let baseline = given("--baseline-bin", &choice.baseline_bin, &candidate)?;

        let mut checkout = None;
        if choice.self_test {
            comparison.label = "this build".into();
            comparison.flags.push("--self-test".into());
        } else if choice.baseline_bin.is_some() {
            comparison.label = baseline::describe_program(&baseline.program).map_err(bad_input)?;
        } else {
            let project = find_project()?;
            let commit = project.baseline(choice.baseline.as_deref())?;
            comparison.label = match &choice.baseline {
                Some(name) if !commit.hash.starts_with(name) => {
                    format!("{name} at {:.7}", commit.hash)
                }
                _ => format!("commit {:.7}", commit.hash),
            };
            super::note(&format!("The baseline is {}: {}", comparison.label, commit.subject));
            comparison.flags.extend(["--baseline".into(), commit.hash.clone()]);
            let is_built = project.recipe().is_some() && choice.candidate_bin.is_none();
            let snapshot = is_built.then(|| project.snapshot(&[&places.out, &places.db]));
            let candidate = snapshot.transpose()?.map(|it| Program::new(it, candidate.clone()));
            let baseline = Version::unpack(&project, &commit, &baseline)?;
            checkout = Some(Checkout { project, baseline, candidate });
            comparison.commit = Some(commit);
        }
        Ok(Self { comparison, ready: Sides { baseline, candidate }, checkout })
    }

    /// With no `build` and `worker`, both sides run one program.
    pub fn is_declared_only(&self) -> bool {
        self.checkout.as_ref().is_some_and(|checkout| checkout.project.recipe().is_none())
    }

    pub fn builds_both(&self) -> bool {
        self.checkout.as_ref().is_some_and(|checkout| checkout.candidate.is_some())
    }

    /// Whether these benches run any code that can differ between the sides.
    pub fn has_code_in(&self, benches: &[Bench]) -> bool {
        !self.is_declared_only() || benches.iter().any(|bench| bench.template.declares_code())
    }

    pub fn check_comparable(&self, benches: &[Bench]) -> Outcome<()> {
        if !self.has_code_in(benches) {
            return Err(failed(anyhow!(
                "nothing to compare: there is no breakeven.toml with `build` and `worker` in this \
                 folder, and no bench declares `kernels` or `peers`"
            )));
        }
        Ok(())
    }

    pub fn candidate(&mut self, layout: Layout) -> Result<Launch> {
        match &mut self.checkout {
            Some(Checkout { project, candidate: Some(tree), .. }) => tree.launch(project, layout),
            _ => Ok(self.ready.candidate.clone()),
        }
    }

    pub fn baseline(&mut self, layout: Layout) -> Result<Launch> {
        match &mut self.checkout {
            Some(Checkout { project, baseline, .. }) => baseline.program.launch(project, layout),
            _ => Ok(self.ready.baseline.clone()),
        }
    }

    /// The baseline's ops, which also proves that it is a worker.
    pub fn catalog(&self, baseline: &Launch) -> Outcome<Catalog> {
        let catalog = Crew::new(baseline.clone())?.catalog();
        let blame = if self.checkout.is_some() { failed } else { bad_input };
        let context = || format!("the baseline, {}, is no working worker", self.comparison.label);
        catalog.with_context(context).map_err(blame)
    }

    /// The benches as the baseline's own suites have them, and what a reviewer must be told.
    pub fn baseline_benches(
        &self,
        selection: &Selection,
        machine: &Machine,
        catalogs: &Sides<Catalog>,
        benches: &[Bench],
    ) -> (Vec<Bench>, Vec<String>) {
        let Some(Checkout { project, baseline: Version { folder, shared, .. }, .. }) =
            &self.checkout
        else {
            return (benches.into(), Vec::new());
        };
        let Some(names) = suites_within(project, selection) else { return Default::default() };
        let options = selection.options(machine);
        let load = || -> Result<_> {
            let candidate = suite::load_declarations(
                Path::new(""),
                &names,
                &catalogs.candidate,
                &options,
                &[],
            )?;
            let baseline =
                suite::load_declarations(folder, &names, &catalogs.baseline, &options, &candidate)?;
            Ok(Sides { baseline, candidate })
        };
        let (earlier, mut notices) = match load() {
            Ok(Sides { mut baseline, candidate }) => {
                let mut notices = suite::loosenings(&baseline, &candidate);
                notices.extend(suite::lend_programs(&mut baseline, &candidate));
                (baseline, notices)
            }
            Err(error) => {
                let cause = error.to_string().lines().next().unwrap_or_default().to_owned();
                let notice = format!(
                    "The baseline's suites cannot be read ({cause}), so their kernels, peers and \
                     gates are not compared."
                );
                (Vec::new(), vec![notice])
            }
        };
        if self.is_declared_only() && matches!(suite::read_recipe(folder), Ok(Some(_))) {
            notices.push("breakeven.toml lost its `build`, so no Rust code is compared.".into());
        }
        if earlier.iter().any(|bench| !bench.template.peers.is_empty()) {
            notices.extend(shared.iter().map(|path| {
                let path = path.display();
                format!("The baseline lacks {path} of PYTHONPATH, so peers import the same one on both sides.")
            }));
        }
        (earlier, notices)
    }

    pub fn in_force(&self, acceptances: Vec<Acceptance>) -> Vec<Acceptance> {
        let folder = self.checkout.as_ref().map(|checkout| &*checkout.baseline.folder);
        suite::accepted::in_force(acceptances, &self.comparison, folder)
    }
}

pub fn find_project() -> Outcome<Project> {
    let project = Project::find(Path::new(".")).map_err(bad_input)?;
    Ok(project.with_progress(super::note))
}

/// The chosen suites as any commit's folder would have them. Nothing if they are all outside the
/// repository, and so have no earlier version.
pub fn suites_within(project: &Project, selection: &Selection) -> Option<Vec<String>> {
    let within = |name: &String| match Path::new(name) {
        path if path.is_file() || path.is_absolute() => {
            Some(project.relative(path)?.to_str()?.to_owned())
        }
        _ => Some(name.clone()),
    };
    let names: Vec<_> = selection.suites.iter().filter_map(within).collect();
    (!names.is_empty() || selection.suites.is_empty()).then_some(names)
}
