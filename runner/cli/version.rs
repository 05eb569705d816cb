//! A commit of the project, unpacked and ready to be built.

use std::path::PathBuf;

use anyhow::Result;

use crate::baseline::{Built, Layout, Project, PythonPath, Source};
use crate::measure::Launch;
use crate::model::Commit;

pub struct Version {
    pub commit: Commit,
    /// The project's folder, as the commit has it.
    pub folder: PathBuf,
    /// The working tree's folders from which its peers import too.
    pub shared: Vec<PathBuf>,
    pub program: Program,
}

/// Sources, and how the workers that are built from them start.
pub struct Program {
    source: Source,
    unbuilt: Launch,
    /// Keeps them in the cache.
    built: Vec<Built>,
}

impl Version {
    pub fn unpack(project: &Project, commit: &Commit, like: &Launch) -> Result<Self> {
        let source = project.source(commit)?;
        let folder = project.unpack(&source)?;
        let PythonPath { value, shared } = PythonPath::within(project, &folder)?;
        let program = Program::new(source, Launch { python_path: value, ..like.clone() });
        Ok(Self { commit: commit.clone(), folder, shared, program })
    }
}

impl Program {
    pub fn new(source: Source, unbuilt: Launch) -> Self {
        Self { source, unbuilt, built: Vec::new() }
    }

    /// With no `build` and `worker`, the unbuilt program runs the code that the suites declare.
    pub fn launch(&mut self, project: &Project, layout: Layout) -> Result<Launch> {
        if project.recipe().is_none() {
            return Ok(self.unbuilt.clone());
        }
        let built = project.build(&self.source, layout)?;
        let (program, stamp) = (built.program.clone(), Some(built.stamp.clone()));
        self.built.push(built);
        Ok(Launch { program, stamp, ..self.unbuilt.clone() })
    }
}
