//! The texts of a spec, and places in them.

use std::ops::Range;
use std::path::Path;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `last`, if that follows in the same file.
    pub fn to(self, last: Span) -> Span {
        if self.file == last.file { Span { end: self.end.max(last.end), ..self } } else { self }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// How the text of a file is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// `.exa`: all layers, read as mathematics is.
    Exa,
    /// `.exa1` to `.exa4`, read as ExaStencils reads that layer.
    Classic(u8),
    /// `.knowledge`.
    Knowledge,
    /// The `.exa` text of a generated algorithm.
    Generated,
}

impl Dialect {
    pub fn of_path(path: &Path) -> Option<Dialect> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "exa" => Dialect::Exa,
            "exa1" => Dialect::Classic(1),
            "exa2" => Dialect::Classic(2),
            "exa3" => Dialect::Classic(3),
            "exa4" => Dialect::Classic(4),
            "knowledge" => Dialect::Knowledge,
            _ => return None,
        })
    }

    pub fn is_classic(self) -> bool {
        matches!(self, Dialect::Classic(_))
    }
}

#[derive(Clone, Debug)]
pub struct File {
    pub path: String,
    pub text: String,
    pub dialect: Dialect,
    line_starts: Vec<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<File>,
}

impl Sources {
    pub fn add(&mut self, path: String, text: String, dialect: Dialect) -> FileId {
        let breaks = text.bytes().enumerate().filter(|&(_, byte)| byte == b'\n');
        let line_starts = std::iter::once(0).chain(breaks.map(|(at, _)| at as u32 + 1)).collect();
        self.files.push(File { path, text, dialect, line_starts });
        FileId(self.files.len() as u32 - 1)
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    pub fn dialect(&self, span: Span) -> Dialect {
        self.file(span.file).dialect
    }

    pub fn text(&self, span: Span) -> &str {
        &self.file(span.file).text[span.range()]
    }

    /// Counted from 1.
    pub fn line(&self, span: Span) -> usize {
        self.file(span.file).line_starts.partition_point(|&start| start <= span.start)
    }

    /// The line on which the span starts, without its indentation.
    pub fn line_text(&self, span: Span) -> &str {
        let file = self.file(span.file);
        file.text[file.line_starts[self.line(span) - 1] as usize..].lines().next().unwrap_or("").trim()
    }

    /// `heat.exa:12`. It leaves the folder out, so that generated code is the same wherever the spec lies.
    pub fn place(&self, span: Span) -> String {
        let path = &self.file(span.file).path;
        format!("{}:{}", path.rsplit(['/', '\\']).next().unwrap_or(path), self.line(span))
    }
}
