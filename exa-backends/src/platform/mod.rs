//! Descriptions of the machines that solvers are built for. `docs/platforms.md` describes the XML.
//!
//! A file is parsed to a tree (`xml`), merged with the files that it extends (`extend`), and read into the types of
//! this module (`schema`). Each attribute keeps its place throughout, so an error points into the right file.

mod attributes;
mod extend;
mod schema;
mod source;
mod units;
mod xml;

#[cfg(test)]
mod tests;

use crate::Simd;
use exa_ir::Message;
use serde::Deserialize;
use std::io;
use std::num::NonZeroU32;
use std::path::Path;

pub use units::{Bandwidth, Bytes, Frequency, Latency};

/// A machine, or a cluster of equal nodes, and the software that builds for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Platform {
    /// As the user chose it: a built-in name or a path.
    pub name: String,
    pub node: Node,
    pub network: Option<Network>,
    pub compilers: Vec<Compiler>,
    pub libraries: Vec<Library>,
}

impl Platform {
    /// The names of the platforms in `hw/`.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        exa_hw::PLATFORMS.iter().map(|file| file.name)
    }

    /// Resolves `default`, `host`, a built-in name, or a path that ends in `.xml`. `target` is the Rust target triple
    /// that `default` describes. `read` is called for each file on disk that the description is made of.
    pub fn load(
        choice: &Path,
        target: &str,
        read: &mut dyn FnMut(&Path) -> io::Result<Vec<u8>>,
    ) -> Result<Platform, Message> {
        match choice.to_str() {
            Some("default") => Ok(Platform::for_target(target)),
            Some("host") => Ok(Platform::host()),
            _ => extend::load(choice, read)
                .and_then(|root| schema::platform(choice.display().to_string(), &root))
                .map_err(|error| error.render()),
        }
    }

    /// Any machine that runs programs for a Rust target triple: baseline kernels, and the wide ones that it may meet.
    pub fn for_target(target: &str) -> Platform {
        let architecture = Architecture::of_target(target);
        // The vector types are a GNU extension, which MSVC lacks.
        let simd = if target.ends_with("-msvc") { &[Simd::Scalar] } else { architecture.simd() };
        Platform::of_cpu("default", architecture, simd)
    }

    /// The running machine, with only its widest kernels.
    pub fn host() -> Platform {
        let architecture = Architecture::of_target(std::env::consts::ARCH);
        let usable = |simd: &&Simd| !cfg!(target_env = "msvc") && simd.features().iter().all(|name| cpu_has(name));
        let widest = architecture.simd().iter().rfind(usable).unwrap_or(&Simd::Scalar);
        Platform::of_cpu("host", architecture, &[*widest])
    }

    fn of_cpu(name: &str, architecture: Architecture, simd: &[Simd]) -> Platform {
        let cpu = Cpu { architecture, simd: simd.to_vec(), count: one(), cores: None, clock: None, caches: Vec::new() };
        let node = Node { count: one(), cpu, memory: None, gpu: None };
        Platform { name: name.to_owned(), node, network: None, compilers: Vec::new(), libraries: Vec::new() }
    }

    pub fn compiler(&self, language: Language) -> Option<&Compiler> {
        self.compilers.iter().find(|compiler| compiler.language == language)
    }

    /// OpenMP is used unless the platform turns it off, and any other library only if the platform lists it.
    pub fn uses(&self, name: LibraryName) -> bool {
        let listed = self.libraries.iter().find(|library| library.name == name);
        listed.map_or(name == LibraryName::OpenMp, |library| library.enabled)
    }

    /// One sentence for each part of the platform that solvers leave idle.
    pub fn limitations(&self) -> Vec<String> {
        let name = &self.name;
        let mut sentences = Vec::new();
        if self.node.gpu.is_some() {
            sentences
                .push(format!("platform `{name}` has a GPU, but exa has no CUDA back end: the solver runs on the CPU"));
        }
        if self.uses(LibraryName::Mpi) {
            sentences.push(format!(
                "platform `{name}` has MPI, but exa has no MPI back end: the solver runs in one process, on one node's CPUs"
            ));
        }
        sentences
    }
}

/// One computer with shared memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// How many of them the platform has.
    pub count: NonZeroU32,
    pub cpu: Cpu,
    pub memory: Option<Memory>,
    pub gpu: Option<Gpu>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cpu {
    pub architecture: Architecture,
    /// The kernel variants to build, from narrow to wide. Never empty.
    #[serde(deserialize_with = "schema::simd_sets")]
    pub simd: Vec<Simd>,
    /// Sockets per node.
    #[serde(default = "one")]
    pub count: NonZeroU32,
    /// Per socket.
    pub cores: Option<NonZeroU32>,
    pub clock: Option<Frequency>,
    /// Data caches, by rising level.
    #[serde(skip)]
    pub caches: Vec<Cache>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Architecture {
    X86_64,
    Aarch64,
    /// One that exa has no SIMD kernels for.
    Other,
}

impl Architecture {
    /// The architecture of a Rust target triple.
    pub fn of_target(target: &str) -> Architecture {
        match target.split('-').next() {
            Some("x86_64" | "x86_64h") => Architecture::X86_64,
            Some("aarch64" | "arm64e") => Architecture::Aarch64,
            _ => Architecture::Other,
        }
    }

    /// The spelling in platform files and, but for `other`, in target triples.
    pub fn name(self) -> &'static str {
        match self {
            Architecture::X86_64 => "x86_64",
            Architecture::Aarch64 => "aarch64",
            Architecture::Other => "other",
        }
    }

    /// Its kernel variants, starting with the one that all its CPUs run.
    pub fn simd(self) -> &'static [Simd] {
        match self {
            Architecture::X86_64 => &[Simd::Sse2, Simd::Avx2, Simd::Avx512],
            Architecture::Aarch64 => &[Simd::Neon],
            Architecture::Other => &[Simd::Scalar],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Cache {
    pub level: NonZeroU32,
    /// Of one instance.
    pub size: Bytes,
    pub line: Option<Bytes>,
    /// The cores or multiprocessors that share one instance.
    #[serde(default = "one")]
    pub shared_by: NonZeroU32,
}

/// All the memory of a node or of a GPU.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Memory {
    pub size: Option<Bytes>,
    pub bandwidth: Option<Bandwidth>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Gpu {
    /// As nvcc spells it: `sm_90`.
    #[serde(deserialize_with = "schema::gpu_architecture")]
    pub architecture: String,
    /// Per node.
    #[serde(default = "one")]
    pub count: NonZeroU32,
    pub multiprocessors: Option<NonZeroU32>,
    /// Per multiprocessor.
    pub shared_memory: Option<Bytes>,
    /// By rising level.
    #[serde(skip)]
    pub caches: Vec<Cache>,
    #[serde(skip)]
    pub memory: Option<Memory>,
}

/// The link from one node to the others.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Network {
    pub bandwidth: Option<Bandwidth>,
    pub latency: Option<Latency>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Compiler {
    pub language: Language,
    /// One program, by name or path. Absent: the usual one for the target.
    pub command: Option<String>,
    /// They hold no character that a shell, make or CMake gives a meaning to.
    #[serde(default, deserialize_with = "schema::flags")]
    pub flags: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Language {
    #[serde(rename = "c++")]
    Cpp,
    #[serde(rename = "cuda")]
    Cuda,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Library {
    pub name: LibraryName,
    #[serde(default = "yes")]
    pub enabled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LibraryName {
    OpenMp,
    Mpi,
}

fn one() -> NonZeroU32 {
    NonZeroU32::MIN
}

fn yes() -> bool {
    true
}

/// Whether the running CPU has one of the [`Simd::features`].
fn cpu_has(feature: &str) -> bool {
    #[cfg(target_arch = "x86_64")]
    let detected = {
        macro_rules! detect {
            ($($name:tt),*) => { [$(($name, std::arch::is_x86_feature_detected!($name))),*] };
        }
        detect!["avx2", "fma", "avx512f", "avx512dq", "avx512bw", "avx512vl"]
    };
    #[cfg(not(target_arch = "x86_64"))]
    let detected = [];
    detected.contains(&(feature, true))
}
