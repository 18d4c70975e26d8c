//! A recursive-descent parser. After an error it goes on at the next line, so that one run finds several.

mod decl;
mod expr;
mod levels;
mod stmt;
mod upper_layers;

use super::ast::{Decl, Name};
use super::lexer::{Kind, Token, tokenise};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::limits;
use crate::source::{Dialect, FileId, Sources, Span};

pub fn parse(sources: &Sources, file: FileId, diagnostics: &mut Diagnostics) -> Vec<Decl> {
    let source = sources.file(file);
    let tokens = tokenise(&source.text, file, diagnostics);
    let mut parser =
        Parser { tokens, at: 0, dialect: source.dialect, nesting: 0, height: 0, before_block: false, diagnostics };
    let mut decls = Vec::new();
    while parser.peek().kind != Kind::End {
        parser.recovering(|parser| parser.declaration(&mut decls));
    }
    decls
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    dialect: Dialect,
    nesting: usize,
    /// Of the expression that was parsed last.
    height: u32,
    /// In the head of a loop or the like, where `f@finest {` is an access and not the start of a level block.
    before_block: bool,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    fn bump(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    fn is(&self, text: &str) -> bool {
        self.peek().text == text
    }

    fn eat(&mut self, text: &str) -> bool {
        self.eat_all(&[text])
    }

    fn eat_any(&mut self, choices: &[&str]) -> bool {
        choices.iter().any(|text| self.eat(text))
    }

    /// Takes the tokens if they all follow in this order.
    fn eat_all(&mut self, texts: &[&str]) -> bool {
        let found = texts.iter().enumerate().all(|(distance, text)| self.ahead(distance).text == *text);
        self.at += if found { texts.len() } else { 0 };
        found
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let token = self.peek();
        let found = if token.kind == Kind::End { "the end of the file".into() } else { format!("`{}`", token.text) };
        let error = Diagnostic::error(format!("expected {what}, found {found}")).at(token.span);
        if token.text == ";" { error.help("statements end without a semicolon") } else { error }
    }

    /// From the token `start` to the last one taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    fn name(&mut self) -> Result<Name> {
        let token = self.peek();
        if token.kind != Kind::Word && token.text != "\\Omega" {
            return Err(self.expected("a name"));
        }
        self.bump();
        Ok(Name::new(token.text.trim_start_matches('\\'), token.span))
    }

    /// A string, as a name that keeps its place.
    fn quoted(&mut self) -> Result<Name> {
        let token = self.peek();
        if token.kind != Kind::Text {
            return Err(self.expected("a string"));
        }
        self.bump();
        Ok(Name::new(&token.text[1..token.text.len() - 1], token.span))
    }

    /// A whole number that an `Int` holds.
    fn int(&mut self) -> Result<i64> {
        let sign = if self.eat("-") { -1 } else { 1 };
        let token = self.peek();
        if token.kind != Kind::Int {
            return Err(self.expected("a whole number"));
        }
        self.bump();
        let too_large = |_| Diagnostic::error("this number is too large for an `Int`").at(token.span);
        Ok(sign * i64::from(token.text.parse::<i32>().map_err(too_large)?))
    }

    fn optional<T>(&mut self, word: &str, item: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.eat(word) { item(self).map(Some) } else { Ok(None) }
    }

    /// One or more items with one of `separators` between them.
    fn separated<T>(&mut self, separators: &[&str], mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat_any(separators) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Items between brackets, with commas between them.
    fn list<T>(&mut self, open: &str, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect(open)?;
        self.nested(|parser| {
            let mut items = Vec::new();
            while !parser.eat(close) {
                items.push(item(parser)?);
                if !parser.eat(",") && !parser.is(close) {
                    return Err(parser.expected(&format!("`,` or `{close}`")));
                }
            }
            Ok(items)
        })
    }

    /// Items between braces; commas between them are optional. An item with an error is reported and left out.
    fn braced<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let open = self.peek().span;
        self.expect("{")?;
        self.until_brace(open, item)
    }

    fn until_brace<T>(&mut self, open: Span, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.nested(|parser| {
            let mut items = Vec::new();
            while !parser.eat("}") {
                if parser.peek().kind == Kind::End {
                    return Err(Diagnostic::error("this `{` is never closed").at(open));
                }
                items.extend(parser.recovering(&mut item));
                parser.eat(",");
            }
            Ok(items)
        })
    }

    /// Parses what stands inside a bracket.
    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting >= limits::NESTING {
            return Err(
                Diagnostic::error(format!("more than {} levels of nesting", limits::NESTING)).at(self.peek().span)
            );
        }
        let before_block = std::mem::take(&mut self.before_block);
        self.nesting += 1;
        let result = inside(self);
        self.nesting -= 1;
        self.before_block = before_block;
        result
    }

    /// Parses what stands between a keyword and its block.
    fn head<T>(&mut self, head: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.before_block, true);
        let result = head(self);
        self.before_block = outer;
        result
    }

    /// Parses an item if it is there, and takes nothing otherwise.
    fn attempt<T>(&mut self, item: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let start = self.at;
        item(self).inspect_err(|_| self.at = start).ok()
    }

    /// Parses an item, or reports its error and skips to the next line or closing brace outside the item's braces.
    fn recovering<T>(&mut self, item: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let start = self.at;
        let result = item(self);
        let item = self.diagnostics.take(result);
        if item.is_none() {
            let failed = if self.diagnostics.is_full() { self.tokens.len() } else { self.at };
            let mut depth = 0;
            self.at = start;
            loop {
                depth += match self.bump().text {
                    "{" => 1,
                    "}" => -1,
                    _ => 0,
                };
                let next = self.peek();
                let resumes = (next.starts_line && next.text != "{") || next.text == "}";
                if next.kind == Kind::End || (self.at >= failed && depth <= 0 && resumes) {
                    break;
                }
            }
        }
        item
    }
}
