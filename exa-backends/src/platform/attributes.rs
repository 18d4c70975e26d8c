//! Lets serde read an element's attributes into a struct, with errors that point at the attribute at fault.

use super::source::Error;
use super::xml::{Attribute, Element};
use serde::de::value::MapDeserializer;
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use std::cell::Cell;

pub(super) fn read<T: DeserializeOwned>(element: &Element) -> Result<T, Error> {
    // Serde stops at the attribute that it refuses, and notices a missing one after the last.
    let current = Cell::new(&element.place);
    let mut attributes = element.attributes.iter();
    let pairs = std::iter::from_fn(|| {
        let attribute = attributes.next();
        current.set(attribute.map_or(&element.place, |attribute| &attribute.place));
        attribute.map(|attribute| (attribute.name.as_str(), Value(attribute)))
    });
    T::deserialize(MapDeserializer::new(pairs)).map_err(|error: Error| error.at(current.get()))
}

impl de::Error for Error {
    fn custom<T: std::fmt::Display>(message: T) -> Error {
        // Serde passes only text, so a second line carries the help.
        let message = message.to_string();
        match message.split_once('\n') {
            Some((title, help)) => Error::new(title).help(help),
            None => Error::new(message),
        }
    }

    fn unknown_field(name: &str, known: &'static [&'static str]) -> Error {
        Error::unknown("attribute", name, &[known, &["extends"]].concat())
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Error {
        Error::unknown("value", name, known)
    }

    fn missing_field(name: &'static str) -> Error {
        Error::new(format!("the attribute `{name}` is missing"))
    }
}

/// An attribute's text, which becomes the type that its field asks for.
struct Value<'a>(&'a Attribute);

impl<'de> Deserializer<'de> for Value<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0.value.as_str() {
            "" => Err(Error::new(format!("`{}` is empty", self.0.name))),
            text => visitor.visit_str(text),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let text = &self.0.value;
        visitor.visit_bool(text.parse().map_err(|_| Error::unknown("value", text, &["true", "false"]))?)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0.value.parse() {
            Ok(count @ 1..) => visitor.visit_u32(count),
            _ => Err(Error::new(format!("`{}` must be a whole number from 1 to {}", self.0.name, u32::MAX))),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        visitor.visit_enum(self.0.value.as_str().into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u64 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct seq tuple
        tuple_struct map struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Error> for Value<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
