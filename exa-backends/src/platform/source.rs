//! Places in platform files, and the errors that point at them.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use exa_ir::Message;
use std::ops::Range;
use std::rc::Rc;

#[derive(Debug)]
pub(super) struct Source {
    /// What messages call it.
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug)]
pub(super) struct Place {
    pub source: Rc<Source>,
    pub span: Range<usize>,
}

impl Place {
    pub fn error(&self, title: impl Into<String>) -> Error {
        Error::new(title).at(self)
    }
}

#[derive(Debug)]
pub(super) struct Error {
    title: String,
    place: Option<Place>,
    help: Option<String>,
}

impl Error {
    pub fn new(title: impl Into<String>) -> Error {
        Error { title: title.into(), place: None, help: None }
    }

    /// A word that is none of the `known` ones, with the nearest of them or else the list.
    pub fn unknown(what: &str, word: &str, known: &[&str]) -> Error {
        let distance = |known: &str| strsim::damerau_levenshtein(&word.to_lowercase(), &known.to_lowercase());
        let nearest = known.iter().filter(|known| word.len() <= 2 * known.len()).min_by_key(|known| distance(known));
        let help = match nearest {
            Some(nearest) if distance(nearest) <= nearest.len().div_ceil(3) => format!("did you mean `{nearest}`?"),
            _ if known.is_empty() => format!("no {what} belongs here"),
            _ => format!("expected one of `{}`", known.join("`, `")),
        };
        Error::new(format!("unknown {what} `{word}`")).help(help)
    }

    /// Sets the place, unless a more exact one is known.
    pub fn at(mut self, place: &Place) -> Error {
        self.place.get_or_insert_with(|| place.clone());
        self
    }

    pub fn help(self, help: impl Into<String>) -> Error {
        Error { help: Some(help.into()), ..self }
    }

    pub fn render(&self) -> Message {
        let snippet = self.place.as_ref().map(|Place { source, span }| {
            Snippet::source(&source.text).path(&source.name).annotation(AnnotationKind::Primary.span(span.clone()))
        });
        let help = self.help.as_ref().map(|help| Level::HELP.message(help));
        let report = [Group::with_title(Level::ERROR.primary_title(&self.title)).elements(snippet).elements(help)];
        Message { is_error: true, plain: Renderer::plain().render(&report), styled: Renderer::styled().render(&report) }
    }
}

/// The title, and the help on a second line.
impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.title)?;
        self.help.iter().try_for_each(|help| write!(f, "\n{help}"))
    }
}

impl std::error::Error for Error {}
