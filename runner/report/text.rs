//! Keeps users' text as text in terminals, Markdown, shell commands and file names.

use crate::model::hex_digest;

/// One line, with control characters spelled out so that none can act.
pub fn one_line(text: &str) -> String {
    // XML allows neither of the last two anywhere.
    let acts = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let spell = |c: char| if acts(c) { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(spell).collect()
}

/// At most `limit` characters, the last of them an ellipsis if any were cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit {
        return text.into();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// Breaks between words, into lines that `fits` accepts. A word too long for a line stays whole.
pub fn wrap(text: &str, fits: impl Fn(&str) -> bool) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if fits(&format!("{line} {word}")) => *line = format!("{line} {word}"),
            _ => lines.push(word.into()),
        }
    }
    lines
}

/// `1 thread`, `8 threads`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `4.2%`.
pub fn percent(fraction: f64) -> String {
    format!("{:.1}%", fraction * 100.0)
}

/// Splits a sentence into stretches, and says of each whether it is a name that stood between
/// backticks. Only names that mean nothing in any markup count; other backticks stay as they are.
pub fn code_spans(mut text: &str) -> Vec<(&str, bool)> {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    let mut spans = Vec::new();
    while let Some((before, after)) = text.split_once('`') {
        match after.split_once('`') {
            Some((name, rest)) if is_name(name) && !rest.starts_with('`') => {
                spans.extend([(before, false), (name, true)]);
                text = rest;
            }
            _ => {
                spans.push((&text[..=before.len()], false));
                text = after;
            }
        }
    }
    spans.push((text, false));
    spans
}

/// Text that GitHub's Markdown shows as it is, in a paragraph or a table cell.
pub fn markdown(text: &str) -> String {
    let span = |(text, is_code)| if is_code { format!("`{text}`") } else { escape_markdown(text) };
    code_spans(text).into_iter().map(span).collect()
}

fn escape_markdown(text: &str) -> String {
    let chars: Vec<char> = one_line(text).chars().collect();
    let in_word = |at: usize| chars.get(at).is_some_and(|c| c.is_alphanumeric());
    let escape = |(at, &c): (usize, &char)| match c {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        // An underscore inside a word is not emphasis.
        '_' if at > 0 && in_word(at - 1) && in_word(at + 1) => c.into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => format!("\\{c}"),
        _ => c.into(),
    };
    chars.iter().enumerate().map(escape).collect()
}

/// One word to a POSIX shell.
pub fn shell_word(word: &str) -> String {
    let harmless = |c: char| c.is_ascii_alphanumeric() || "-_./=,:+@%".contains(c);
    if word.chars().all(harmless) && !word.is_empty() && !word.starts_with('=') {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// A short lower-case name for files and anchors. The digest of `identity` keeps apart titles
/// that read alike once they are reduced to this.
pub fn slug(title: &str, identity: &str) -> String {
    let words = title.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut readable = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    readable.truncate(48);
    let digest = hex_digest(identity, 8);
    format!("{}-{digest}", readable.to_lowercase()).trim_start_matches('-').into()
}
