//! Errors and warnings that say where, why and what to do.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::limits;
use crate::source::{Sources, Span};

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// Boxed, so that a `Result` stays small on the paths that succeed.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug, PartialEq)]
struct Parts {
    is_error: bool,
    title: String,
    /// The first is the primary one.
    labels: Vec<(Span, String)>,
    helps: Vec<String>,
}

/// A diagnostic, laid out like rustc's. The text starts with `error: ` or `warning: `.
#[derive(Clone, Debug)]
pub struct Message {
    pub is_error: bool,
    pub plain: String,
    /// With terminal colours.
    pub styled: String,
}

impl Diagnostic {
    pub fn error(title: impl Into<String>) -> Self {
        Self(Box::new(Parts { is_error: true, title: title.into(), labels: Vec::new(), helps: Vec::new() }))
    }

    pub fn warning(title: impl Into<String>) -> Self {
        let mut warning = Self::error(title);
        warning.0.is_error = false;
        warning
    }

    /// A valid construct that this version cannot compile.
    pub fn unsupported(what: impl std::fmt::Display, span: Span) -> Self {
        Self::error(format!("exa does not support {what} yet")).at(span)
    }

    pub fn at(self, span: Span) -> Self {
        self.label(span, "")
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.0.labels.push((span, text.into()));
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.0.helps.push(text.into());
        self
    }

    /// Names the candidate that `typed` most resembles, if one is close.
    pub fn suggest<'a>(self, typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match closest(typed, candidates, (typed.len() / 3).min(3)) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    pub fn is_error(&self) -> bool {
        self.0.is_error
    }

    fn render(&self, sources: &Sources) -> Message {
        let Parts { is_error, title, labels, helps } = &*self.0;
        let level = if *is_error { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(title.as_str()));
        let mut first = true;
        for same_file in labels.chunk_by(|a, b| a.0.file == b.0.file) {
            let file = sources.file(same_file[0].0.file);
            let mut snippet = Snippet::source(file.text.as_str()).path(file.path.as_str());
            for (span, text) in same_file {
                let kind = if std::mem::take(&mut first) { AnnotationKind::Primary } else { AnnotationKind::Context };
                snippet =
                    snippet.annotation(kind.span(span.range()).label((!text.is_empty()).then_some(text.as_str())));
            }
            group = group.element(snippet);
        }
        let report = [group.elements(helps.iter().map(|help| Level::HELP.message(help.as_str())))];
        Message {
            is_error: *is_error,
            plain: Renderer::plain().render(&report),
            styled: Renderer::styled().render(&report),
        }
    }
}

/// The candidate fewest edits from `typed`, ignoring case, if that is at most `edits`.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>, edits: usize) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let plausible = candidates.into_iter().filter(|name| name.len().abs_diff(typed.len()) <= edits && name.len() < 100);
    let ranked = plausible.map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name));
    ranked.min().filter(|&(distance, _)| distance <= edits).map(|(_, name)| name)
}

/// The diagnostics of one run, one per place.
#[derive(Debug, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    has_errors: bool,
}

impl Diagnostics {
    pub fn push(&mut self, new: Diagnostic) {
        let same_kind = || self.list.iter().filter(|old| old.is_error() == new.is_error());
        let place = |diagnostic: &Diagnostic| diagnostic.0.labels.first().map(|label| label.0);
        let repeats = same_kind().any(|old| *old == new || (place(old).is_some() && place(old) == place(&new)));
        self.has_errors |= new.is_error();
        if !repeats && same_kind().count() < limits::DIAGNOSTICS {
            self.list.push(new);
        }
    }

    /// The value, or `None` after noting the error.
    pub fn take<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    pub fn has_errors(&self) -> bool {
        self.has_errors
    }

    /// Whether so many errors are known that looking for more is no use.
    pub fn is_full(&self) -> bool {
        self.list.iter().filter(|diagnostic| diagnostic.is_error()).count() >= limits::DIAGNOSTICS
    }

    pub fn render(mut self, sources: &Sources) -> Vec<Message> {
        self.list.sort_by_key(|diagnostic| diagnostic.0.labels.first().map(|label| label.0));
        self.list.iter().map(|diagnostic| diagnostic.render(sources)).collect()
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        diagnostics.into_iter().for_each(|diagnostic| self.push(diagnostic));
    }
}
