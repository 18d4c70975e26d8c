//! XML text to a tree in which every element and attribute knows its place.

use super::source::{Error, Place, Source};
use quick_xml::events::attributes::AttrError;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use std::ops::Range;
use std::rc::Rc;

const MAX_DEPTH: usize = 8;
const MAX_ITEMS: usize = 32;

#[derive(Clone, Debug)]
pub(super) struct Element {
    pub name: String,
    pub place: Place,
    pub attributes: Vec<Attribute>,
    pub children: Vec<Element>,
}

#[derive(Clone, Debug)]
pub(super) struct Attribute {
    pub name: String,
    pub value: String,
    pub place: Place,
}

impl Element {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }
}

/// Returns the root element.
pub(super) fn parse(source: Source) -> Result<Element, Error> {
    let source = Rc::new(source);
    let mut reader = Reader::from_str(&source.text);
    reader.config_mut().expand_empty_elements = true;
    let mut open: Vec<Element> = Vec::new();
    let mut root = None;
    loop {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event().map_err(|error| {
            let position = reader.error_position() as usize;
            malformed(&error).at(&place(&source, position..position))
        })?;
        match event {
            Event::Start(tag) => {
                let element = element(&source, start, &tag)?;
                if root.is_some() {
                    return Err(element
                        .place
                        .error("a file describes one platform or one device, and this is a second"));
                }
                if open.len() == MAX_DEPTH {
                    return Err(element.place.error(format!("elements are nested more than {MAX_DEPTH} deep")));
                }
                if open.last().is_some_and(|parent| parent.children.len() == MAX_ITEMS) {
                    return Err(element.place.error(format!("an element holds more than {MAX_ITEMS} others")));
                }
                open.push(element);
            }
            Event::End(_) => match (open.pop(), open.last_mut()) {
                (closed, Some(parent)) => parent.children.extend(closed),
                (closed, None) => root = closed,
            },
            Event::Eof => break,
            Event::Comment(_) | Event::Decl(_) | Event::PI(_) | Event::DocType(_) => {}
            _ => {
                let text = &source.text[start..reader.buffer_position() as usize];
                if let Some(word) = text.split_whitespace().next() {
                    let start = start + text.len() - text.trim_start().len();
                    let error = place(&source, start..start + word.len()).error("unexpected text");
                    return Err(error.help(r#"values are attributes, as in `<memory size="64 GiB"/>`"#));
                }
            }
        }
    }
    match open.pop() {
        Some(unclosed) => Err(unclosed.place.error(format!("`<{}>` is not closed", unclosed.name))),
        None => root.ok_or_else(|| Error::new(format!("`{}` holds no XML element", source.name))),
    }
}

/// `start` is the position of the tag's `<`.
fn element(source: &Rc<Source>, start: usize, tag: &BytesStart) -> Result<Element, Error> {
    let name = tag.name().as_ref().to_owned();
    let name_place = place(source, start + 1..start + 1 + name.len());
    let mut attributes = Vec::new();
    for attribute in tag.attributes() {
        let attribute = attribute.map_err(|error| {
            let (position, problem) = match error {
                AttrError::Duplicated(at, _) => (at, "this attribute is given twice"),
                AttrError::ExpectedName(at) => (at, "expected an attribute's name"),
                AttrError::ExpectedEq(at) => (at, "expected `=` after the attribute's name"),
                AttrError::ExpectedValue(at) | AttrError::UnquotedValue(at) | AttrError::ExpectedQuote(at, _) => {
                    (at, "an attribute's value goes in quotes")
                }
            };
            place(source, start + 1 + position..start + 1 + position).error(problem)
        })?;
        if attributes.len() == MAX_ITEMS {
            return Err(name_place.error(format!("an element has more than {MAX_ITEMS} attributes")));
        }
        // quick-xml gives no positions within a tag, but the name and the value are slices of its text.
        let position = |part: &str| start + 1 + (part.as_ptr().addr() - tag.as_ptr().addr());
        let name: &str = attribute.key.as_ref();
        let place = place(source, position(name)..position(&attribute.value) + attribute.value.len() + 1);
        let value =
            attribute.normalized_value(XmlVersion::Implicit1_0).map_err(|error| malformed(&error).at(&place))?;
        attributes.push(Attribute { name: name.to_owned(), value: value.trim().to_owned(), place });
    }
    Ok(Element { name, place: name_place, attributes, children: Vec::new() })
}

fn malformed(error: &quick_xml::Error) -> Error {
    Error::new(format!("malformed XML: {}", std::error::Error::source(error).unwrap_or(error)))
}

fn place(source: &Rc<Source>, span: Range<usize>) -> Place {
    Place { source: Rc::clone(source), span }
}
