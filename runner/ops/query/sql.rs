//! Parsing `where` and `select`.

use anyhow::{Context, Result, bail, ensure};
use sqlparser::ast::{Expr, FunctionArg, FunctionArgExpr, FunctionArguments, SelectItem};
use sqlparser::dialect::GenericDialect;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::Token;

use super::program::Kind;

/// A chain of operators is as deep as it is long, and is walked by recursion.
const LONGEST_TEXT: usize = 2000;

pub struct Aggregate {
    /// Left out, it is a count.
    pub kind: Option<Kind>,
    /// Left out, it is `*`.
    pub argument: Option<Expr>,
    pub text: String,
}

pub fn condition(text: &str) -> Result<Expr> {
    parse(text, Parser::parse_expr).context("in `where`")
}

pub fn aggregates(text: &str) -> Result<Vec<Aggregate>> {
    let items = parse(text, |parser| parser.parse_comma_separated(Parser::parse_select_item));
    items.and_then(|items| items.iter().map(aggregate).collect()).context("in `select`")
}

fn parse<T>(
    text: &str,
    read: impl FnOnce(&mut Parser<'static>) -> Result<T, ParserError>,
) -> Result<T> {
    ensure!(text.len() <= LONGEST_TEXT, "it is longer than {LONGEST_TEXT} bytes");
    let mut parser = Parser::new(&GenericDialect).try_with_sql(text)?;
    let parsed = read(&mut parser)?;
    let next = parser.peek_token().token;
    ensure!(next == Token::EOF, "`{next}`, and what follows it, is not supported");
    Ok(parsed)
}

fn aggregate(item: &SelectItem) -> Result<Aggregate> {
    const SUPPORTED: &str = "sum, count, min and max";
    let (SelectItem::UnnamedExpr(Expr::Function(call))
    | SelectItem::ExprWithAlias { expr: Expr::Function(call), .. }) = item
    else {
        bail!("`{item}` is not supported: each item is one of {SUPPORTED}");
    };
    let kind = match &*call.name.to_string().to_lowercase() {
        "sum" => Some(Kind::Sum),
        "min" => Some(Kind::Min),
        "max" => Some(Kind::Max),
        "count" => None,
        name => bail!("`{name}` is not supported, only {SUPPORTED}"),
    };
    let arguments =
        if let FunctionArguments::List(list) = &call.args { &list.args[..] } else { &[] };
    let (text, argument) = match arguments {
        [FunctionArg::Unnamed(FunctionArgExpr::Expr(argument))] => {
            (format!("{}({argument})", call.name), Some(argument.clone()))
        }
        [FunctionArg::Unnamed(FunctionArgExpr::Wildcard)] if kind.is_none() => {
            (format!("{}(*)", call.name), None)
        }
        _ => bail!("`{call}` is not supported: an aggregate takes one value"),
    };
    // Whatever else a call can have, such as DISTINCT, FILTER or OVER, shows in its text.
    ensure!(call.to_string() == text, "`{call}` is not supported, only `{text}`");
    Ok(Aggregate { kind, argument, text })
}
