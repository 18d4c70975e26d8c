//! The platform and device descriptions that ship with exa, as XML text. `exa_backends::platform` reads them.

/// A built-in description.
#[derive(Clone, Copy, Debug)]
pub struct File {
    /// Its path in this crate, without `.xml`.
    pub name: &'static str,
    pub xml: &'static str,
}

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(File { name: $name, xml: include_str!(concat!("../", $name, ".xml")) }),*]
    };
}

/// What a build can name as its platform.
pub const PLATFORMS: &[File] = embed!["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4", "aarch64", "h100", "cluster"];

/// The parts that platforms are composed from.
pub const DEVICES: &[File] = embed![
    "devices/armv8-a",
    "devices/epyc-9654",
    "devices/h100-sxm",
    "devices/infiniband-ndr",
    "devices/x86-64",
    "devices/x86-64-v3",
    "devices/x86-64-v4",
];

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;
    use std::path::Path;

    #[test]
    fn every_file_is_embedded() {
        for (folder, files) in [("", PLATFORMS), ("devices/", DEVICES)] {
            let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
            let on_disk: BTreeSet<String> = entries
                .map(|entry| entry.unwrap().file_name().into_string().unwrap())
                .filter_map(|file| Some(format!("{folder}{}", file.strip_suffix(".xml")?)))
                .collect();
            assert_eq!(on_disk, files.iter().map(|file| file.name.to_owned()).collect());
        }
    }
}
