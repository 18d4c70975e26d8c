//! A checked spec, and the text that it becomes.

use crate::error::warning;
use crate::{Dump, Error, Interface, Message, Platform, files};
use exa_backends::cmake;
use exa_backends::cpp::{self, SourceFile, Target};
use std::path::Path;
use std::time::Duration;

/// A spec without errors.
pub struct Program {
    pub(crate) name: String,
    pub(crate) validated: exa_ir::Validated,
    pub(crate) warnings: Vec<Message>,
    pub(crate) dumps: Vec<Dump>,
    pub(crate) check_time: Duration,
}

impl Program {
    /// See [`Spec::name`](crate::Spec::name).
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn interface(&self) -> &Interface {
        self.validated.interface()
    }

    pub fn warnings(&self) -> &[Message] {
        &self.warnings
    }

    /// What [`Options::dump_after`](crate::Options::dump_after) asked for.
    pub fn dumps(&self) -> &[Dump] {
        &self.dumps
    }

    /// Writes a standalone CMake project with a `main`, and returns warnings about the platform.
    ///
    /// It renews a project that it wrote before, and replaces no file in any other folder.
    pub fn write_cmake_project(&self, platform: &Platform, folder: &Path) -> Result<Vec<Message>, Error> {
        self.write_project(platform, &self.plain_symbol(), folder)?;
        Ok(platform_warnings(platform))
    }

    pub(crate) fn write_project(&self, platform: &Platform, symbol: &str, folder: &Path) -> Result<(), Error> {
        let project = cmake::project(&self.target(platform, symbol), platform, &self.generate(platform, symbol));
        let lists = files::read_input(&folder.join("CMakeLists.txt")).unwrap_or_default();
        if !lists.starts_with(cmake::MARKER.as_bytes())
            && let Some(taken) = project.iter().map(|(name, _)| folder.join(name)).find(|path| path.exists())
        {
            let taken = taken.display();
            return Err(Error::new(format_args!("`{taken}` exists, and exa did not write it; choose another folder")));
        }
        project.iter().try_for_each(|(name, text)| files::write(&folder.join(name), text))
    }

    pub(crate) fn generate(&self, platform: &Platform, symbol: &str) -> Vec<SourceFile> {
        cpp::generate(&self.validated, &self.target(platform, symbol))
    }

    /// The symbol for a solver that has a binary to itself.
    pub(crate) fn plain_symbol(&self) -> String {
        format!("exa_{}_spec", self.name)
    }

    fn target<'a>(&'a self, platform: &'a Platform, symbol: &'a str) -> Target<'a> {
        let cpu = &platform.node.cpu;
        let cache_bytes = [2, 3].map(|level| {
            let cache = cpu.caches.iter().find(|cache| cache.level.get() == level)?;
            Some(cache.size.0 / u64::from(cache.shared_by.get()))
        });
        Target { name: &self.name, symbol, simd: &cpu.simd, cache_bytes }
    }
}

pub(crate) fn platform_warnings(platform: &Platform) -> Vec<Message> {
    platform.limitations().iter().map(warning).collect()
}
