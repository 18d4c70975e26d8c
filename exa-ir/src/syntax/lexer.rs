//! Text to tokens. No word is reserved here: the parser knows keywords by their place.

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::{FileId, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Int,
    Real,
    Text,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    /// A string keeps its quotes; a mathematical sign has its ASCII spelling.
    pub text: &'a str,
    pub span: Span,
    pub starts_line: bool,
}

/// Longer ones first.
const SYMBOLS: [&str; 39] = [
    ".**", "+=", "-=", "*=", "/=", "**", ".*", "./", ".%", "&&", "||", "==", "!=", "<=", ">=", "=>", ":=", "->", "=",
    "+", "-", "*", "/", "%", "^", "!", "<", ">", "@", ":", ";", ",", "(", ")", "[", "]", "{", "}", "\\in",
];

const SIGNS: [(&str, &str); 12] = [
    ("\\partial_", "\\partial"),
    ("\\partial", "\\partial"),
    ("∂_", "\\partial"),
    ("∂", "\\partial"),
    ("\\Delta", "\\Delta"),
    ("∆", "\\Delta"),
    ("Δ", "\\Delta"),
    ("\\Omega", "\\Omega"),
    ("Ω", "\\Omega"),
    ("\\times", "\\times"),
    ("×", "\\times"),
    ("∈", "\\in"),
];

pub fn tokenise<'a>(text: &'a str, file: FileId, diagnostics: &mut Diagnostics) -> Vec<Token<'a>> {
    let span = |start: usize, length: usize| Span { file, start: start as u32, end: (start + length) as u32 };
    let mut tokens = Vec::new();
    let (mut at, mut starts_line) = (0, true);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let line = || rest.find(['\n', '\r']).unwrap_or(rest.len());
        let mut token = |kind, text, length| {
            tokens.push(Token { kind, text, span: span(at, length), starts_line: std::mem::take(&mut starts_line) });
            length
        };
        let mut error = |diagnostic: Diagnostic, length| {
            diagnostics.push(diagnostic);
            if diagnostics.is_full() { rest.len() } else { length }
        };
        at += if first.is_whitespace() {
            starts_line |= matches!(first, '\n' | '\r');
            first.len_utf8()
        } else if first.is_ascii_alphabetic() || first == '_' {
            let length = run(rest, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
            token(Kind::Word, &rest[..length], length)
        } else if first.is_ascii_digit() {
            let (kind, length) = number(rest);
            token(kind, &rest[..length], length)
        } else if rest.starts_with("//") {
            line()
        } else if let Some(comment) = rest.strip_prefix("/*") {
            match comment.find("*/") {
                Some(end) => end + 4,
                None => error(Diagnostic::error("this comment has no closing `*/`").at(span(at, 2)), rest.len()),
            }
        } else if first == '"' || first == '\'' {
            match rest[1..].find([first, '\n', '\r']).filter(|&end| rest[1 + end..].starts_with(first)) {
                Some(end) => token(Kind::Text, &rest[..end + 2], end + 2),
                None => error(Diagnostic::error("this string does not end on its line").at(span(at, line())), line()),
            }
        } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            token(Kind::Symbol, symbol, symbol.len())
        } else if let Some((typed, spelling)) = SIGNS.iter().find(|sign| rest.starts_with(sign.0)) {
            token(Kind::Symbol, spelling, typed.len())
        } else {
            error(stray(first, span(at, first.len_utf8())), first.len_utf8())
        };
    }
    let end = tokens.last().map_or(span(0, 0), |last| Span { start: last.span.end, ..last.span });
    tokens.push(Token { kind: Kind::End, text: "", span: end, starts_line: true });
    tokens
}

fn run(text: &str, holds: impl Fn(u8) -> bool) -> usize {
    text.bytes().position(|byte| !holds(byte)).unwrap_or(text.len())
}

fn number(text: &str) -> (Kind, usize) {
    let digits = |from: usize| from + run(&text[from..], |byte| byte.is_ascii_digit());
    let whole = digits(0);
    let mut end = if text[whole..].starts_with('.') { digits(whole + 1) } else { whole };
    if text[end..].starts_with(['e', 'E']) {
        let first_digit = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        if digits(first_digit) > first_digit {
            end = digits(first_digit);
        }
    }
    (if end == whole { Kind::Int } else { Kind::Real }, end)
}

fn stray(character: char, span: Span) -> Diagnostic {
    let error = Diagnostic::error(format!("unexpected character {character:?}")).at(span);
    match character {
        '.' => error.help("a number starts with a digit, as in `0.5`"),
        '#' => error.help("a comment starts with `//`"),
        '−' | '–' => error.help("the minus sign is the ASCII `-`"),
        '“' | '”' | '‘' | '’' => error.help("a string stands between straight quotes"),
        _ if character.is_alphabetic() => error.help("names are made of ASCII letters, digits and `_`"),
        _ => error,
    }
}
