//! From SQL's expressions to a [`Program`], with decimal places aligned and nulls spelled out.

use anyhow::{Context, Result, bail, ensure};
use sqlparser::ast::{self, BinaryOperator as Sql, CaseWhen, Expr, UnaryOperator};

use super::program::{Column, Fold, Id, Kind, Operation, Program, Step};
use super::sql::Aggregate;
use super::table::{SET, Schema};
use crate::data::{Dtype, decimal};

/// A kernel binds each of them.
const MOST_COLUMNS: usize = 24;
const MOST_STEPS: usize = 512;
const MOST_AGGREGATES: usize = 16;

/// Nested `CASE`s are each lowered more than once.
const MOST_VISITS: usize = 100_000;

/// The first two steps of every program.
const FALSE: Id = 0;
const TRUE: Id = 1;

#[derive(Clone, Copy)]
struct Number {
    digits: Id,
    scale: u32,
    /// Holds unless it is null.
    is_set: Id,
}

pub struct Lowering<'a> {
    schema: &'a Schema,
    program: Program,
    visits: usize,
}

impl<'a> Lowering<'a> {
    pub fn program(
        schema: &'a Schema,
        condition: Option<&Expr>,
        aggregates: &[Aggregate],
    ) -> Result<Program> {
        let mut this = Self { schema, program: Program::default(), visits: 0 };
        [FALSE, TRUE]
            .into_iter()
            .for_each(|truth| _ = this.program.push(Step::Constant(truth as i64)));
        let passes = condition.map_or(Ok(TRUE), |it| this.is(it, true)).context("in `where`")?;
        this.program.passes = passes;
        for Aggregate { kind, argument, text } in aggregates {
            let one = Number { digits: TRUE, scale: 0, is_set: TRUE };
            let number =
                argument.as_ref().map_or(Ok(one), |it| this.number(it)).context("in `select`")?;
            let taken = this.binary(Operation::And, passes, number.is_set)?;
            let Number { digits: value, scale, .. } = if kind.is_some() { number } else { one };
            let (is_count, kind) = (kind.is_none(), kind.unwrap_or(Kind::Sum));
            this.program.folds.push(Fold {
                kind,
                value,
                taken,
                scale,
                is_count,
                text: text.clone(),
            });
        }
        let Program { columns, folds, .. } = &this.program;
        ensure!(!columns.is_empty(), "the query reads no column");
        ensure!(
            columns.len() <= MOST_COLUMNS,
            "a query reads {MOST_COLUMNS} columns at most, and one with nulls counts twice"
        );
        ensure!(folds.len() <= MOST_AGGREGATES, "a query has {MOST_AGGREGATES} aggregates at most");
        Ok(this.program)
    }

    /// Equal steps are made once.
    fn step(&mut self, step: Step) -> Result<Id> {
        let steps = &self.program.steps;
        self.visits += 1;
        ensure!(
            steps.len() < MOST_STEPS && self.visits < MOST_VISITS,
            "the query has over {MOST_STEPS} steps"
        );
        let known = steps.iter().position(|&other| other == step);
        Ok(known.unwrap_or_else(|| self.program.push(step)))
    }

    fn binary(&mut self, operation: Operation, a: Id, b: Id) -> Result<Id> {
        if let (Step::Constant(a), Step::Constant(b)) =
            (self.program.steps[a], self.program.steps[b])
        {
            return self.step(Step::Constant(
                operation.checked(a, b).context("a constant is beyond 64 bits")?,
            ));
        }
        match (operation, a.min(b)) {
            (Operation::And | Operation::Multiply, TRUE)
            | (Operation::Or | Operation::Add, FALSE) => Ok(a.max(b)),
            (Operation::And, FALSE) => Ok(FALSE),
            (Operation::Or, TRUE) => Ok(TRUE),
            _ => self.step(Step::Binary(operation, a, b)),
        }
    }

    fn choose(&mut self, test: Id, a: Id, b: Id) -> Result<Id> {
        if a == b { Ok(a) } else { self.step(Step::Choose(test, a, b)) }
    }

    fn load(&mut self, name: String, dtype: Dtype) -> Result<Id> {
        let columns = &mut self.program.columns;
        let at = columns.iter().position(|column| column.name == name).unwrap_or(columns.len());
        columns.extend((at == columns.len()).then_some(Column { name, dtype }));
        self.step(Step::Column(at))
    }

    fn column(&mut self, written: &str) -> Result<Number> {
        let name = written.to_lowercase();
        let Some(field) = self.schema.0.get(&name) else {
            let names: Vec<_> = self.schema.0.keys().map(String::as_str).collect();
            bail!("there is no column `{written}`; the columns are {}", names.join(", "));
        };
        let digits = self.load(name.clone(), field.dtype)?;
        let mut is_set = TRUE;
        if field.has_nulls {
            let flag = self.load(name + SET, Dtype::I32)?;
            is_set = self.binary(Operation::Unequal, flag, FALSE)?;
        }
        Ok(Number { digits, scale: field.scale, is_set })
    }

    fn literal(&mut self, text: &str) -> Result<Number> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let digits = format!("{whole}{fraction}")
            .parse()
            .ok()
            .filter(|_| fraction.len() <= decimal::MOST_PLACES as usize);
        let digits = digits.with_context(|| {
            format!("`{text}` is not supported: write a decimal of up to 18 digits")
        })?;
        Ok(Number {
            digits: self.step(Step::Constant(digits))?,
            scale: fraction.len() as u32,
            is_set: TRUE,
        })
    }

    /// The digits of both, with as many decimal places; and those places.
    fn aligned(&mut self, both: [Number; 2]) -> Result<([Id; 2], u32)> {
        let scale = both[0].scale.max(both[1].scale);
        let [a, b] = both.map(|number| {
            let factor = self.step(Step::Constant(10i64.pow(scale - number.scale)))?;
            self.binary(Operation::Multiply, number.digits, factor)
        });
        Ok(([a?, b?], scale))
    }

    fn arithmetic(&mut self, operation: Operation, a: Number, b: Number) -> Result<Number> {
        let ([left, right], scale) = match operation {
            Operation::Multiply => ([a.digits, b.digits], a.scale + b.scale),
            _ => self.aligned([a, b])?,
        };
        ensure!(
            scale <= decimal::MOST_PLACES,
            "a product has over {} decimal places",
            decimal::MOST_PLACES
        );
        let (digits, is_set) = (
            self.binary(operation, left, right)?,
            self.binary(Operation::And, a.is_set, b.is_set)?,
        );
        Ok(Number { digits, scale, is_set })
    }

    fn number(&mut self, expr: &Expr) -> Result<Number> {
        let zero = Number { digits: FALSE, scale: 0, is_set: TRUE };
        match expr {
            Expr::Identifier(name) => self.column(&name.value),
            Expr::Nested(expr) | Expr::UnaryOp { op: UnaryOperator::Plus, expr } => {
                self.number(expr)
            }
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => {
                let number = self.number(expr)?;
                self.arithmetic(Operation::Subtract, zero, number)
            }
            Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(text, _), .. }) => {
                self.literal(text)
            }
            Expr::Value(ast::ValueWithSpan { value: ast::Value::Null, .. }) => {
                Ok(Number { is_set: FALSE, ..zero })
            }
            Expr::BinaryOp { left, op, right } => {
                let operation = match op {
                    Sql::Plus => Operation::Add,
                    Sql::Minus => Operation::Subtract,
                    Sql::Multiply => Operation::Multiply,
                    _ => bail!("`{op}` is not supported in a value, only +, - and *"),
                };
                let (a, b) = (self.number(left)?, self.number(right)?);
                self.arithmetic(operation, a, b)
            }
            Expr::Case { operand: None, conditions, else_result, .. } => {
                let last = else_result
                    .as_ref()
                    .map_or(Ok(Number { is_set: FALSE, ..zero }), |it| self.number(it))?;
                conditions.iter().try_rfold(last, |otherwise, when| self.case(when, otherwise))
            }
            _ => bail!(
                "`{expr}` is not supported: a value is made of columns, numbers, +, -, * and CASE WHEN"
            ),
        }
    }

    fn case(
        &mut self,
        CaseWhen { condition, result }: &CaseWhen,
        otherwise: Number,
    ) -> Result<Number> {
        let (test, then) = (self.is(condition, true)?, self.number(result)?);
        let ([a, b], scale) = self.aligned([then, otherwise])?;
        Ok(Number {
            digits: self.choose(test, a, b)?,
            scale,
            is_set: self.choose(test, then.is_set, otherwise.is_set)?,
        })
    }

    /// Whether a condition is `wanted`. One that meets a null may be neither true nor false.
    fn is(&mut self, expr: &Expr, wanted: bool) -> Result<Id> {
        // All parts must be true for an AND to be true, and false for an OR to be false.
        let all_if = |wanted: bool| if wanted { Operation::And } else { Operation::Or };
        match expr {
            Expr::Nested(expr) => self.is(expr, wanted),
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => self.is(expr, !wanted),
            Expr::Value(ast::ValueWithSpan { value: ast::Value::Boolean(value), .. }) => {
                Ok(Id::from(*value == wanted))
            }
            Expr::BinaryOp { left, op: op @ (Sql::And | Sql::Or), right } => {
                let (a, b) = (self.is(left, wanted)?, self.is(right, wanted)?);
                self.binary(all_if(wanted == (*op == Sql::And)), a, b)
            }
            Expr::BinaryOp { left, op, right } => self.compares(left, op, right, wanted),
            Expr::Between { expr, negated, low, high } => {
                let wanted = wanted != *negated;
                let (a, b) = (
                    self.compares(expr, &Sql::GtEq, low, wanted)?,
                    self.compares(expr, &Sql::LtEq, high, wanted)?,
                );
                self.binary(all_if(wanted), a, b)
            }
            Expr::In { expr, target: ast::InTarget::List(list), negated, global: false } => {
                let wanted = wanted != *negated;
                list.iter().try_fold(Id::from(!wanted), |so_far, item| {
                    let own = self.compares(expr, &Sql::Eq, item, wanted)?;
                    self.binary(all_if(!wanted), so_far, own)
                })
            }
            Expr::IsNull(inner) | Expr::IsNotNull(inner) => {
                let is_set = self.number(inner)?.is_set;
                if wanted == matches!(expr, Expr::IsNotNull(_)) {
                    Ok(is_set)
                } else {
                    self.choose(is_set, FALSE, TRUE)
                }
            }
            _ => bail!(
                "`{expr}` is not supported: a condition is made of comparisons, BETWEEN, IN, IS NULL, AND, OR and NOT"
            ),
        }
    }

    fn compares(&mut self, left: &Expr, op: &Sql, right: &Expr, wanted: bool) -> Result<Id> {
        let (holds, fails, is_mirrored) = match op {
            Sql::Lt | Sql::Gt => (Operation::Less, Operation::AtMost, *op == Sql::Gt),
            Sql::LtEq | Sql::GtEq => (Operation::AtMost, Operation::Less, *op == Sql::GtEq),
            Sql::Eq => (Operation::Equal, Operation::Unequal, false),
            Sql::NotEq => (Operation::Unequal, Operation::Equal, false),
            _ => bail!("`{op}` is not supported in a condition, only =, <>, <, <=, > and >="),
        };
        let both = [self.number(left)?, self.number(right)?];
        let ([a, b], _) = self.aligned(both)?;
        let (a, b) = if is_mirrored == wanted { (b, a) } else { (a, b) };
        let result = self.binary(if wanted { holds } else { fails }, a, b)?;
        let are_set = self.binary(Operation::And, both[0].is_set, both[1].is_set)?;
        self.binary(Operation::And, result, are_set)
    }
}
