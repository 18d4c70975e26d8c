//! `platform`: descriptions as tables.

use crate::{arguments, terminal};
use anyhow::Result;
use exa_backends::platform::{Bandwidth, Cache, Cpu, Gpu, Language, LibraryName, Memory, Node, Platform};
use indicatif::BinaryBytes;

pub fn run(command: &arguments::Platform) -> Result<()> {
    let rows = match command {
        arguments::Platform::List => {
            let names = ["default", "host"].into_iter().chain(Platform::built_in_names());
            names.map(|name| Ok((name.to_owned(), outline(&exa_build::platform(name)?.node)))).collect::<Result<_>>()?
        }
        arguments::Platform::Show { platform } => details(&exa_build::platform(platform)?),
    };
    let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    terminal::result(&rows.iter().map(|(label, text)| format!("{label:width$}  {text}\n")).collect::<String>())
}

type Row = (String, String);

fn outline(node: &Node) -> String {
    list([
        Some(instruction_sets(&node.cpu)),
        node.gpu.as_ref().map(|gpu| format!("{} x GPU {}", gpu.count, gpu.architecture)),
        (node.count.get() > 1).then(|| format!("{} nodes", node.count)),
    ])
}

fn details(platform: &Platform) -> Vec<Row> {
    let Node { count, cpu, memory, gpu } = &platform.node;
    let mut rows = vec![row("platform", platform.name.clone()), row("nodes", count.to_string())];
    let cores = cpu.cores.map(|cores| format!("{cores} cores each"));
    let clock = cpu.clock.map(|clock| format!("{} GHz", clock.0 / 1e9));
    rows.push(row("CPU", list([Some(format!("{} x {}", cpu.count, instruction_sets(cpu))), cores, clock])));
    rows.extend(storage("CPU", &cpu.caches, memory.as_ref()));
    if let Some(gpu) = gpu {
        rows.push(row("GPU", graphics(gpu)));
        rows.extend(storage("GPU", &gpu.caches, gpu.memory.as_ref()));
    }
    if let Some(network) = &platform.network {
        let latency = network.latency.map(|latency| format!("{:.2} us", latency.0 * 1e6));
        rows.push(row("network", list([network.bandwidth.map(rate), latency])));
    }
    for compiler in &platform.compilers {
        let label = if compiler.language == Language::Cuda { "CUDA compiler" } else { "C++ compiler" };
        let command = compiler.command.as_deref().unwrap_or("(the usual one)");
        rows.push(row(label, format!("{command} {}", compiler.flags.join(" ")).trim_end().to_owned()));
    }
    let libraries = [(LibraryName::OpenMp, "OpenMP"), (LibraryName::Mpi, "MPI")];
    rows.push(row("libraries", list(libraries.map(|(library, name)| platform.uses(library).then(|| name.to_owned())))));
    rows.extend(platform.limitations().into_iter().map(|sentence| row("note", sentence)));
    rows.retain(|(_, text)| !text.is_empty());
    rows
}

fn instruction_sets(cpu: &Cpu) -> String {
    let variants: Vec<_> = cpu.simd.iter().map(|simd| simd.name()).collect();
    format!("{} ({})", cpu.architecture.name(), variants.join(", "))
}

fn graphics(gpu: &Gpu) -> String {
    list([
        Some(format!("{} x {}", gpu.count, gpu.architecture)),
        gpu.multiprocessors.map(|count| format!("{count} multiprocessors each")),
        gpu.shared_memory.map(|size| format!("{} of shared memory", BinaryBytes(size.0))),
    ])
}

fn storage(device: &str, caches: &[Cache], memory: Option<&Memory>) -> Vec<Row> {
    let cache = |cache: &Cache| {
        let line = cache.line.map(|line| format!("lines of {}", BinaryBytes(line.0)));
        let sharing = (cache.shared_by.get() > 1).then(|| format!("shared by {}", cache.shared_by));
        (format!("{device} L{}", cache.level), list([Some(BinaryBytes(cache.size.0).to_string()), line, sharing]))
    };
    let memory = memory.map(|memory| {
        let size = memory.size.map(|size| BinaryBytes(size.0).to_string());
        (format!("{device} memory"), list([size, memory.bandwidth.map(rate)]))
    });
    caches.iter().map(cache).chain(memory).collect()
}

fn rate(bandwidth: Bandwidth) -> String {
    format!("{:.1} GB/s", bandwidth.0 / 1e9)
}

fn row(label: &str, text: String) -> Row {
    (label.to_owned(), text)
}

fn list<const N: usize>(parts: [Option<String>; N]) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
