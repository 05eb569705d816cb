//! Writing the WGSL of some of a program's steps. Nothing of the user's text goes into it.
//!
//! Step `N` is the value `vN`, and in memory the buffer `columnN`. A narrow value is an `i32`, and
//! a wide one a `Wide`. `shaders/query/scan.wgsl` has the entry point.

use std::fmt::Write;

use super::program::{Id, Operation, Program, Step};

const FRAME: &str = include_str!("../../../shaders/query/scan.wgsl");

/// What one kernel does.
pub struct Stage {
    /// The steps whose values it reads from memory.
    pub loads: Vec<Id>,
    /// The step whose values it writes. Left out, it folds.
    pub store: Option<Id>,
    pub source: &'static str,
}

impl Stage {
    /// It works out every step that `is_stored` does not leave in memory.
    pub fn new(program: &Program, store: Option<Id>, is_stored: impl Fn(Step) -> bool) -> Self {
        let folded = program.folds.iter().flat_map(|fold| [fold.value, fold.taken]);
        let mut is_needed = vec![false; program.steps.len()];
        store
            .map_or(folded.collect(), |id| vec![id])
            .into_iter()
            .for_each(|id| is_needed[id] = true);
        let is_loaded = |id: Id| Some(id) != store && is_stored(program.steps[id]);
        for id in (0..program.steps.len()).rev() {
            if is_needed[id] && !is_loaded(id) {
                program.steps[id]
                    .operands()
                    .into_iter()
                    .for_each(|operand| is_needed[operand] = true);
            }
        }
        let (loads, computed): (Vec<_>, Vec<_>) =
            (0..is_needed.len()).filter(|&id| is_needed[id]).partition(|&id| is_loaded(id));
        let source =
            Writer { program }.shader(&loads, &computed, store).expect("a string takes any text");
        Self { loads, store, source: source.leak() }
    }
}

struct Writer<'a> {
    program: &'a Program,
}

impl Writer<'_> {
    fn kind(&self, id: Id) -> &'static str {
        if self.program.is_wide[id] { "Wide" } else { "i32" }
    }

    fn wide(&self, id: Id) -> String {
        if self.program.is_wide[id] { format!("v{id}") } else { format!("widen(v{id})") }
    }

    fn value(&self, id: Id) -> String {
        let is_wide = &self.program.is_wide;
        match self.program.steps[id] {
            Step::Column(_) => unreachable!("columns are loaded"),
            Step::Constant(value) if is_wide[id] => {
                format!("Wide({}u, {}u)", value as u32, (value >> 32) as u32)
            }
            Step::Constant(value) => format!("i32({value})"),
            Step::Choose(test, a, b) if is_wide[id] => {
                format!("select({}, {}, v{test} != 0)", self.wide(b), self.wide(a))
            }
            Step::Choose(test, a, b) => format!("select(v{b}, v{a}, v{test} != 0)"),
            Step::Binary(operation, a, b) => self.binary(operation, a, b),
        }
    }

    fn binary(&self, operation: Operation, a: Id, b: Id) -> String {
        let (left, right) = (self.wide(a), self.wide(b));
        let is_narrow = !self.program.is_wide[a] && !self.program.is_wide[b];
        match operation {
            Operation::Add => format!("wide_add({left}, {right})"),
            Operation::Subtract => format!("wide_subtract({left}, {right})"),
            Operation::Multiply => format!("wide_multiply({left}, {right})"),
            Operation::Less if is_narrow => format!("i32(v{b} > v{a})"),
            Operation::AtMost if is_narrow => format!("i32(v{b} >= v{a})"),
            Operation::Equal if is_narrow => format!("i32(v{a} == v{b})"),
            Operation::Unequal if is_narrow => format!("i32(v{a} != v{b})"),
            Operation::Less => format!("i32(wide_less({left}, {right}))"),
            Operation::AtMost => format!("i32(!wide_less({right}, {left}))"),
            Operation::Equal => format!("i32(all({left} == {right}))"),
            Operation::Unequal => format!("i32(any({left} != {right}))"),
            Operation::And => format!("v{a} & v{b}"),
            Operation::Or => format!("v{a} | v{b}"),
        }
    }

    fn shader(
        &self,
        loads: &[Id],
        computed: &[Id],
        store: Option<Id>,
    ) -> Result<String, std::fmt::Error> {
        let (mut text, folds) = (
            String::from(if store.is_some() { "" } else { "#define folds\n" }),
            &self.program.folds,
        );
        text += FRAME;
        let kinds: Vec<_> = folds.iter().map(|fold| format!("{}u", fold.kind as u32)).collect();
        writeln!(
            text,
            "const FOLDS = {}u;\nconst KINDS = array({});",
            kinds.len(),
            kinds.join(", ")
        )?;
        for (binding, &id) in (1..).zip(loads.iter().chain(&store)) {
            let access = if Some(id) == store { "read_write" } else { "read" };
            writeln!(
                text,
                "@group(0) @binding({binding}) var<storage, {access}> column{id}: array<vec4i>;"
            )?;
        }
        writeln!(text, "fn do_quad(at: u32, rows: u32) {{")?;
        for &id in loads {
            match self.program.is_wide[id] {
                true => writeln!(
                    text,
                    "let q{id} = wide_quad(column{id}[2u * at], column{id}[2u * at + u32(rows > 2u)]);"
                )?,
                false => writeln!(text, "let q{id} = column{id}[at];")?,
            }
        }
        if let Some(id) = store {
            writeln!(text, "var results: array<{}, 4>;", self.kind(id))?;
        }
        for row in 0..4 {
            writeln!(text, "{{")?;
            loads.iter().try_for_each(|id| writeln!(text, "let v{id} = q{id}[{row}];"))?;
            computed
                .iter()
                .try_for_each(|&id| writeln!(text, "var v{id} = {};", self.value(id)))?;
            match store {
                Some(id) => writeln!(text, "results[{row}] = v{id};")?,
                None => folds.iter().enumerate().try_for_each(|(at, fold)| {
                    writeln!(
                        text,
                        "take({at}u, {}u, {}, (v{} != 0) & (rows > {row}u));",
                        fold.kind as u32,
                        self.wide(fold.value),
                        fold.taken
                    )
                })?,
            }
            writeln!(text, "}}")?;
        }
        match store {
            Some(id) if self.program.is_wide[id] => {
                writeln!(
                    text,
                    "column{id}[2u * at] = bitcast<vec4i>(vec4u(results[0], results[1]));"
                )?;
                writeln!(
                    text,
                    "if rows > 2u {{ column{id}[2u * at + 1u] = bitcast<vec4i>(vec4u(results[2], results[3])); }}"
                )?;
            }
            Some(id) => writeln!(
                text,
                "column{id}[at] = vec4i(results[0], results[1], results[2], results[3]);"
            )?,
            None => {}
        }
        Ok(text + "}\n")
    }
}
