//! Finds the files that `extends` attributes name, and merges them into one tree.
//!
//! Before: `<cpu extends="base.xml" cores="8"><cache level="2" size="2 MiB"/></cpu>`, where `base.xml` is
//!         `<cpu cores="4" simd="avx2"><cache level="2" size="1 MiB" line="64 B"/></cpu>`
//! After:  `<cpu cores="8" simd="avx2"><cache level="2" size="2 MiB" line="64 B"/></cpu>`

use super::schema::identity;
use super::source::{Error, Source};
use super::xml::{self, Element};
use std::io;
use std::path::{Component, Path, PathBuf};

const MAX_FILE_BYTES: usize = 64 << 10;
const MAX_FILES: usize = 64;

pub(super) fn load(choice: &Path, read: &mut dyn FnMut(&Path) -> io::Result<Vec<u8>>) -> Result<Element, Error> {
    let platforms: Vec<&str> = ["default", "host"].into_iter().chain(super::Platform::built_in_names()).collect();
    let origin = Origin::find(choice, Path::new(""), "platform", &platforms)?;
    Loader { read, open: Vec::new(), loaded: 0 }.file(origin, "platform")
}

enum Origin {
    BuiltIn(&'static exa_hw::File),
    Disk(PathBuf),
}

impl Origin {
    /// A reference that ends in `.xml` is a file, relative to `folder`. Any other is a built-in name.
    fn find(reference: &Path, folder: &Path, what: &str, suggestions: &[&str]) -> Result<Origin, Error> {
        if reference.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml")) {
            return Ok(Origin::Disk(folder.join(reference)));
        }
        let name = reference.to_string_lossy();
        let found = built_in().find(|file| file.name == name);
        found.map(Origin::BuiltIn).ok_or_else(|| Error::unknown(what, &name, suggestions))
    }

    fn name(&self) -> String {
        match self {
            Origin::BuiltIn(file) => format!("<built-in {}>", file.name),
            Origin::Disk(path) => simplify(path).display().to_string(),
        }
    }
}

/// Turns `a/../b` into `b`, so that a cycle comes back to the same name.
fn simplify(path: &Path) -> PathBuf {
    let mut simple = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if simple.file_name().is_some() => _ = simple.pop(),
            _ => simple.push(component),
        }
    }
    simple
}

fn built_in() -> impl Iterator<Item = &'static exa_hw::File> {
    exa_hw::PLATFORMS.iter().chain(exa_hw::DEVICES)
}

struct Loader<'a> {
    read: &'a mut dyn FnMut(&Path) -> io::Result<Vec<u8>>,
    /// The files being merged, outermost first.
    open: Vec<String>,
    loaded: usize,
}

impl Loader<'_> {
    /// Loads a file whose root element must be named `expected`.
    fn file(&mut self, origin: Origin, expected: &str) -> Result<Element, Error> {
        let name = origin.name();
        if let Some(first) = self.open.iter().position(|open| *open == name) {
            let cycle = [&self.open[first..], &[name]].concat();
            return Err(Error::new(format!("a file extends itself: {}", cycle.join(" -> "))));
        }
        self.loaded += 1;
        if self.loaded > MAX_FILES {
            return Err(Error::new(format!("the platform is made of more than {MAX_FILES} files")));
        }

        let root = xml::parse(Source { name: name.clone(), text: self.text(&origin)? })?;
        if root.name != expected {
            return Err(Error::new(format!("`{name}` describes a `<{}>`, not a `<{expected}>`", root.name)));
        }
        let folder = match &origin {
            Origin::Disk(path) => path.parent(),
            Origin::BuiltIn(_) => None,
        };
        self.open.push(name);
        let merged = self.resolve(root, None, folder.unwrap_or(Path::new("")));
        self.open.pop();
        merged
    }

    fn text(&mut self, origin: &Origin) -> Result<String, Error> {
        let path = match origin {
            Origin::BuiltIn(file) => return Ok(file.xml.to_owned()),
            Origin::Disk(path) => path,
        };
        let unreadable = |reason: String| Error::new(format!("cannot read `{}`: {reason}", path.display()));
        let bytes = (self.read)(path).map_err(|error| unreadable(error.to_string()))?;
        if bytes.len() > MAX_FILE_BYTES {
            return Err(unreadable(format!("a platform file may hold at most {} KiB", MAX_FILE_BYTES >> 10)));
        }
        let text =
            String::from_utf8(bytes).map_err(|_| unreadable("it is not UTF-8".into()).help("save it as UTF-8"))?;
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    }

    /// Lays `element` over the file that it extends, or else over the element that its parent `inherited`.
    fn resolve(&mut self, mut element: Element, inherited: Option<Element>, folder: &Path) -> Result<Element, Error> {
        let base = match element.attribute("extends") {
            Some(extends) => {
                let names: Vec<&str> = built_in().map(|file| file.name).collect();
                let base = Origin::find(Path::new(&extends.value), folder, "built-in description", &names)
                    .and_then(|origin| self.file(origin, &element.name));
                Some(base.map_err(|error| error.at(&extends.place))?)
            }
            None => inherited,
        };
        let (mut attributes, mut children) = base.map(|base| (base.attributes, base.children)).unwrap_or_default();
        attributes.retain(|attribute| element.attribute(&attribute.name).is_none());
        element.attributes.retain(|attribute| attribute.name != "extends");
        element.attributes.append(&mut attributes);

        for child in std::mem::take(&mut element.children) {
            let inherited = children.iter().find(|other| identity(other) == identity(&child)).cloned();
            let child = self.resolve(child, inherited, folder)?;
            children.retain(|other| identity(other) != identity(&child));
            element.children.push(child);
        }
        children.append(&mut element.children);
        Ok(Element { children, ..element })
    }
}
