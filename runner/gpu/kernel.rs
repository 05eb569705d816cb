//! Naming a kernel, and the grid that it runs on.

use std::hash::{Hash, Hasher};

/// The workgroup size of kernels that include `common/thread.wgsl`.
pub const THREADS: usize = 256;
/// The same, with `large_groups`.
pub const LARGE_THREADS: usize = 1024;

/// The most workgroups along one dimension of a dispatch.
pub const MAX_GROUPS: usize = 65_535;

const MAX_CONSTANTS: usize = 4;

/// The workgroups of a kernel that strides across `items`, with a thread for each if they are few.
pub fn striding_groups(items: usize) -> usize {
    items.div_ceil(THREADS).min(8192)
}

/// An entry point of a shader, with its settings. A device compiles it on first use.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    pub(super) source: &'static str,
    pub(super) entry: &'static str,
    pub(super) defines: &'static [&'static str],
    pub(super) subgroups: bool,
    pub(super) trusted: bool,
    pub(super) constants: [Option<(&'static str, u32)>; MAX_CONSTANTS],
}

impl Kernel {
    /// `source` is WGSL, with the directives that [`shader`](super::shader) describes.
    pub const fn new(source: &'static str, entry: &'static str) -> Self {
        let constants = [None; MAX_CONSTANTS];
        Self { source, entry, defines: &[], subgroups: true, trusted: false, constants }
    }

    /// One of this crate's own kernels, which run without wgpu's runtime checks. It must stay
    /// within its bindings, end its loops and never divide by zero, whatever the data.
    pub(crate) const fn builtin(source: &'static str, entry: &'static str) -> Self {
        Self { trusted: true, ..Self::new(source, entry) }
    }

    /// Turns on these `#if` names.
    pub const fn define(self, defines: &'static [&'static str]) -> Self {
        Self { defines, ..self }
    }

    /// Leaves `#if subgroups` off, even where the adapter has them.
    pub const fn without_subgroups(self) -> Self {
        Self { subgroups: false, ..self }
    }

    /// Sets an `override` constant. Each value is compiled apart.
    ///
    /// # Panics
    /// On a fifth constant.
    pub const fn constant(mut self, name: &'static str, value: u32) -> Self {
        let mut free = 0;
        while self.constants[free].is_some() {
            free += 1;
        }
        self.constants[free] = Some((name, value));
        self
    }

    /// Every dispatch looks its kernel up, so the source is compared by address.
    fn identity(&self) -> impl Hash + Eq {
        let source = (self.source.as_ptr(), self.source.len());
        (source, self.entry, self.defines, self.subgroups, self.trusted, self.constants)
    }
}

impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Kernel {}

impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// How many workgroups a dispatch runs.
#[derive(Clone, Copy, Debug)]
pub enum Grid<'a> {
    Groups([usize; 3]),
    /// Three words that an earlier kernel wrote, none above [`MAX_GROUPS`].
    Indirect(&'a super::Slice),
}

impl From<usize> for Grid<'_> {
    fn from(x: usize) -> Self {
        Self::Groups([x, 1, 1])
    }
}

impl From<[usize; 2]> for Grid<'_> {
    fn from([x, y]: [usize; 2]) -> Self {
        Self::Groups([x, y, 1])
    }
}
