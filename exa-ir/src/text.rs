//! Indented text, for printers and code generators.

use std::fmt::Display;

#[derive(Debug, Default)]
pub struct Text {
    text: String,
    depth: usize,
}

impl Text {
    /// One line, or several.
    pub fn line(&mut self, text: impl Display) {
        for line in text.to_string().split('\n') {
            self.text
                .extend(std::iter::repeat_n("  ", if line.is_empty() { 0 } else { self.depth }).chain([line, "\n"]));
        }
    }

    /// An empty line, unless one is there already.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// A line after which the text is indented.
    pub fn open(&mut self, line: impl Display) {
        self.line(line);
        self.depth += 1;
    }

    /// A line that ends the indentation.
    pub fn close(&mut self, line: impl Display) {
        self.depth -= 1;
        self.line(line);
    }

    /// A line between two indented parts, such as `} else {`.
    pub fn reopen(&mut self, line: impl Display) {
        self.depth -= 1;
        self.open(line);
    }

    pub fn append(&mut self, other: Text) {
        other.text.lines().for_each(|line| if line.is_empty() { self.gap() } else { self.line(line) });
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// The items with `separator` between them.
pub fn join(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
