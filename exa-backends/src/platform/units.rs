//! Quantities that are written with a unit, such as `32 KiB`.

use super::source::Error;
use serde::{Deserialize, Deserializer, de};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bytes(pub u64);

/// In bytes per second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bandwidth(pub f64);

/// In hertz.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frequency(pub f64);

/// In seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Latency(pub f64);

const KIB: f64 = 1024.0;
const MIB: f64 = KIB * KIB;
const GIB: f64 = KIB * MIB;
const TIB: f64 = KIB * GIB;

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(text: D) -> Result<Self, D::Error> {
        let binary = [("KiB", KIB), ("MiB", MIB), ("GiB", GIB), ("TiB", TIB)];
        let decimal = [("B", 1.0), ("kB", 1e3), ("MB", 1e6), ("GB", 1e9), ("TB", 1e12)];
        match quantity(text, &[&binary[..], &decimal].concat())? {
            bytes if (1.0..u64::MAX as f64).contains(&bytes) => Ok(Bytes(bytes.round() as u64)),
            _ => Err(de::Error::custom("a size must be from 1 B to 16 EiB")),
        }
    }
}

impl<'de> Deserialize<'de> for Bandwidth {
    fn deserialize<D: Deserializer<'de>>(text: D) -> Result<Self, D::Error> {
        let units = [("GB/s", 1e9), ("MB/s", 1e6), ("TB/s", 1e12), ("MiB/s", MIB), ("GiB/s", GIB), ("Gbit/s", 1.25e8)];
        quantity(text, &units).map(Bandwidth)
    }
}

impl<'de> Deserialize<'de> for Frequency {
    fn deserialize<D: Deserializer<'de>>(text: D) -> Result<Self, D::Error> {
        quantity(text, &[("GHz", 1e9), ("MHz", 1e6)]).map(Frequency)
    }
}

impl<'de> Deserialize<'de> for Latency {
    fn deserialize<D: Deserializer<'de>>(text: D) -> Result<Self, D::Error> {
        quantity(text, &[("us", 1e-6), ("µs", 1e-6), ("ns", 1e-9), ("ms", 1e-3), ("s", 1.0)]).map(Latency)
    }
}

fn quantity<'de, D: Deserializer<'de>>(text: D, units: &[(&str, f64)]) -> Result<f64, D::Error> {
    parse(&String::deserialize(text)?, units).map_err(de::Error::custom)
}

fn parse(text: &str, units: &[(&str, f64)]) -> Result<f64, Error> {
    let number = text.trim_end_matches(|c: char| c.is_alphabetic() || c == '/');
    let unit = &text[number.len()..];
    let malformed = || {
        let example = format!("write it like `2.5 {}`", units[0].0);
        Error::new(format!("`{text}` is not a positive number with a unit")).help(example)
    };
    let number: f64 = number.trim().parse().ok().filter(|_| !unit.is_empty()).ok_or_else(malformed)?;
    let Some((_, factor)) = units.iter().find(|(name, _)| *name == unit) else {
        let error = Error::unknown("unit", unit, &units.iter().map(|(name, _)| *name).collect::<Vec<_>>());
        // The nearest spelling would give these another meaning than their writer had in mind.
        return Err(match unit {
            "KB" => error.help("write `KiB` for 1024 bytes, or `kB` for 1000"),
            "Gb/s" => error.help("write `Gbit/s` for bits, or `GB/s` for bytes"),
            _ => error,
        });
    };
    Some(number * factor).filter(|value| value.is_finite() && *value > 0.0).ok_or_else(malformed)
}
