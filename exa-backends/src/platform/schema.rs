//! Which elements go where, and the attributes that are more than a number, a quantity or a keyword.

use super::source::Error;
use super::xml::Element;
use super::{Cache, Cpu, Gpu, Node, Platform, attributes, one};
use crate::Simd;
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer};
use std::num::NonZeroU32;

pub(super) fn platform(name: String, element: &Element) -> Result<Platform, Error> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct NoAttributes {}

    let NoAttributes {} = read(element, &["node", "network", "compiler", "library"])?;
    Ok(Platform {
        name,
        node: node(required(element, "node")?)?,
        network: leaves(element, "network")?.pop(),
        compilers: leaves(element, "compiler")?,
        libraries: leaves(element, "library")?,
    })
}

fn node(element: &Element) -> Result<Node, Error> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Attributes {
        #[serde(default = "one")]
        count: NonZeroU32,
    }

    let Attributes { count } = read(element, &["cpu", "memory", "gpu"])?;
    Ok(Node {
        count,
        cpu: cpu(required(element, "cpu")?)?,
        memory: leaves(element, "memory")?.pop(),
        gpu: children(element, "gpu").next().map(gpu).transpose()?,
    })
}

fn cpu(element: &Element) -> Result<Cpu, Error> {
    let cpu: Cpu = read(element, &["cache"])?;
    let available = cpu.architecture.simd();
    if let Some(foreign) = cpu.simd.iter().find(|simd| **simd != Simd::Scalar && !available.contains(simd)) {
        let place = element.attribute("simd").map_or(&element.place, |attribute| &attribute.place);
        let names: Vec<&str> = available.iter().map(|simd| simd.name()).collect();
        let error = place.error(format!("architecture `{}` has no `{}`", cpu.architecture.name(), foreign.name()));
        return Err(error.help(format!("it has `{}`", names.join(" "))));
    }
    Ok(Cpu { caches: caches(element)?, ..cpu })
}

fn gpu(element: &Element) -> Result<Gpu, Error> {
    let gpu = read(element, &["cache", "memory"])?;
    Ok(Gpu { caches: caches(element)?, memory: leaves(element, "memory")?.pop(), ..gpu })
}

fn caches(parent: &Element) -> Result<Vec<Cache>, Error> {
    let mut caches: Vec<Cache> = leaves(parent, "cache")?;
    caches.sort_by_key(|cache| cache.level);
    Ok(caches)
}

/// What tells an element from its siblings: its name and, if there may be several of that name, one attribute.
pub(super) fn identity(element: &Element) -> (&str, Option<&str>) {
    let key = match element.name.as_str() {
        "cache" => element.attribute("level"),
        "compiler" => element.attribute("language"),
        "library" => element.attribute("name"),
        _ => None,
    };
    (&element.name, key.map(|key| key.value.as_str()))
}

/// Reads the attributes, and checks that the children are `allowed` and distinct.
fn read<T: DeserializeOwned>(element: &Element, allowed: &[&str]) -> Result<T, Error> {
    for (index, child) in element.children.iter().enumerate() {
        if !allowed.contains(&child.name.as_str()) {
            return Err(Error::unknown("element", &child.name, allowed).at(&child.place));
        }
        if element.children[..index].iter().any(|earlier| identity(earlier) == identity(child)) {
            let error = child.place.error(format!("`<{}>` already has this `<{}>`", element.name, child.name));
            let is_counted = matches!(child.name.as_str(), "node" | "cpu" | "gpu");
            return Err(if is_counted { error.help(r#"for several equal ones, write `count="2"`"#) } else { error });
        }
    }
    attributes::read(element)
}

fn children<'a>(parent: &'a Element, name: &'a str) -> impl Iterator<Item = &'a Element> {
    parent.children.iter().filter(move |child| child.name == name)
}

fn required<'a>(parent: &'a Element, name: &'a str) -> Result<&'a Element, Error> {
    children(parent, name).next().ok_or_else(|| parent.place.error(format!("`<{}>` needs a `<{name}>`", parent.name)))
}

fn leaves<T: DeserializeOwned>(parent: &Element, name: &str) -> Result<Vec<T>, Error> {
    children(parent, name).map(|child| read(child, &[])).collect()
}

pub(super) fn simd_sets<'de, D: Deserializer<'de>>(text: D) -> Result<Vec<Simd>, D::Error> {
    let text = String::deserialize(text)?;
    let (names, words) = (Simd::ALL.map(Simd::name), text.split_whitespace().collect::<Vec<_>>());
    match words.iter().find(|word| !names.contains(word)) {
        Some(unknown) => Err(de::Error::custom(Error::unknown("SIMD set", unknown, &names))),
        None => Ok(Simd::ALL.into_iter().filter(|simd| words.contains(&simd.name())).collect()),
    }
}

pub(super) fn gpu_architecture<'de, D: Deserializer<'de>>(text: D) -> Result<String, D::Error> {
    let text = String::deserialize(text)?;
    match text.strip_prefix("sm_").map(|number| number.strip_suffix(['a', 'f']).unwrap_or(number)) {
        Some(digits) if digits.len() >= 2 && digits.bytes().all(|byte| byte.is_ascii_digit()) => Ok(text),
        _ => {
            let error = Error::new(format!("unknown GPU architecture `{text}`"));
            Err(de::Error::custom(error.help("write the compute capability like `sm_90`")))
        }
    }
}

pub(super) fn flags<'de, D: Deserializer<'de>>(text: D) -> Result<Vec<String>, D::Error> {
    const PUNCTUATION: &str = "-_+=,.:/@";
    let text = String::deserialize(text)?;
    match text.chars().find(|c| !(c.is_alphanumeric() || *c == ' ' || PUNCTUATION.contains(*c))) {
        Some(refused) => {
            let help = format!("flags are separated by spaces, and consist of letters, digits and `{PUNCTUATION}`");
            Err(de::Error::custom(Error::new(format!("a flag cannot hold {refused:?}")).help(help)))
        }
        None => Ok(text.split_whitespace().map(str::to_owned).collect()),
    }
}
