//! A query as straight-line steps on integers.

use std::sync::{Mutex, OnceLock};

use anyhow::Result;

use super::fused::Stage;
use super::lower::Lowering;
use super::sql;
use super::table::Schema;
use crate::data::{Data, Dtype};
use crate::model::Case;

/// The place of a step in its program, which stands for its value.
pub type Id = usize;

/// A truth is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Column(usize),
    Constant(i64),
    Binary(Operation, Id, Id),
    /// The second if the first holds, and else the third.
    Choose(Id, Id, Id),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Less,
    AtMost,
    Equal,
    Unequal,
    And,
    Or,
}

impl Operation {
    /// Nothing if the result is beyond 64 bits.
    pub fn checked(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::Less => Some((a < b).into()),
            Self::AtMost => Some((a <= b).into()),
            Self::Equal => Some((a == b).into()),
            Self::Unequal => Some((a != b).into()),
            Self::And => Some(a & b),
            Self::Or => Some(a | b),
        }
    }

    pub fn is_arithmetic(self) -> bool {
        matches!(self, Self::Add | Self::Subtract | Self::Multiply)
    }
}

impl Step {
    pub fn operands(self) -> Vec<Id> {
        match self {
            Self::Column(_) | Self::Constant(_) => vec![],
            Self::Binary(_, a, b) => vec![a, b],
            Self::Choose(test, a, b) => vec![test, a, b],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Sum,
    Min,
    Max,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Sum, Self::Min, Self::Max];

    pub fn start(self) -> i64 {
        [0, i64::MAX, i64::MIN][self as usize]
    }

    #[inline(always)]
    pub fn fold(self, a: i64, b: i64) -> i64 {
        match self {
            Self::Sum => a.wrapping_add(b),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
        }
    }
}

/// An aggregate of `value`, over the rows where `taken` holds.
pub struct Fold {
    pub kind: Kind,
    pub value: Id,
    pub taken: Id,
    pub scale: u32,
    pub is_count: bool,
    pub text: String,
}

pub struct Column {
    pub name: String,
    pub dtype: Dtype,
}

#[derive(Default)]
pub struct Program {
    pub columns: Vec<Column>,
    /// Each uses only earlier ones.
    pub steps: Vec<Step>,
    /// For each step, whether its values need 64 bits.
    pub is_wide: Vec<bool>,
    /// The condition, which needs only the steps up to it. No fold takes a row that fails it.
    pub passes: Id,
    pub folds: Vec<Fold>,
    /// Each GPU variant's kernels, once it has run.
    pub fused: OnceLock<Vec<Stage>>,
    pub operators: OnceLock<Vec<Stage>>,
}

impl Program {
    pub fn compile(case: &Case, schema: &Schema) -> Result<Self> {
        let condition =
            case.has("where").then(|| sql::condition(case.text("where")?)).transpose()?;
        Lowering::program(schema, condition.as_ref(), &sql::aggregates(case.text("select")?)?)
    }

    /// As an engine prepares a statement, a process compiles a query once.
    pub fn of<'a>(
        case: &Case,
        inputs: impl Iterator<Item = (&'a str, Dtype)>,
    ) -> Result<&'static Self> {
        type Key = ([String; 3], Vec<(String, Dtype)>);
        static COMPILED: Mutex<Vec<(Key, &Program)>> = Mutex::new(Vec::new());
        let inputs: Vec<_> = inputs.collect();
        let texts = ["select", "where", "scales"].map(|name| text_or_empty(case, name));
        let mut compiled = COMPILED.lock().expect("compiling does not panic");
        let is_same = |(own, types): &Key| {
            *own == texts && types.iter().map(|it| (&*it.0, it.1)).eq(inputs.iter().copied())
        };
        if let Some(&(_, program)) = compiled.iter().rfind(|(key, _)| is_same(key)) {
            return Ok(program);
        }
        let program: &Self =
            Box::leak(Box::new(Self::compile(case, &Schema::of_inputs(case, &inputs))?));
        compiled.push((
            (texts.map(Into::into), inputs.iter().map(|it| (it.0.into(), it.1)).collect()),
            program,
        ));
        Ok(program)
    }

    /// Adds a step that it does not have yet.
    pub fn push(&mut self, step: Step) -> Id {
        self.is_wide.push(match step {
            Step::Column(at) => self.columns[at].dtype == Dtype::I64,
            Step::Constant(value) => i32::try_from(value).is_err(),
            Step::Binary(operation, ..) => operation.is_arithmetic(),
            Step::Choose(_, a, b) => self.is_wide[a] || self.is_wide[b],
        });
        self.steps.push(step);
        self.steps.len() - 1
    }

    pub fn starts(&self) -> Vec<i64> {
        self.folds.iter().map(|fold| fold.kind.start()).collect()
    }

    /// Folds `more`, which has a value for each fold, into `totals`.
    pub fn merge(&self, totals: &mut [i64], more: impl IntoIterator<Item = i64>) {
        for ((total, more), fold) in totals.iter_mut().zip(more).zip(&self.folds) {
            *total = fold.kind.fold(*total, more);
        }
    }

    pub fn finish(&self, totals: &[i64], out: &mut Data) {
        out.room("results", totals.len()).copy_from_slice(totals);
        let kinds = out.room::<u8>("kinds", totals.len()).iter_mut();
        kinds.zip(&self.folds).for_each(|(kind, fold)| *kind = fold.kind as u8);
    }
}

/// It runs in every call, where making an error would take too long.
fn text_or_empty<'a>(case: &'a Case, name: &str) -> &'a str {
    if case.has(name) { case.text(name).unwrap_or_default() } else { "" }
}
