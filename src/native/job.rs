//! What every engine is given.

use fearless_simd::Level;

use super::field::Compiled;
use crate::cancel::Cancel;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    #[default]
    Auto,
    Tiles,
    HashLife,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub engine: Engine,
    /// The most bytes that the engines may hold.
    pub memory: usize,
    pub simd: Level,
    /// With less work than this for each, threads cost more than they save.
    pub tiles_per_thread: usize,
}

impl Default for Options {
    fn default() -> Self {
        static QUARTER_OF_MEMORY: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
            let mut system = sysinfo::System::new();
            system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
            let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
            (total as usize / 4).max(64 << 20)
        });
        Self { engine: Engine::Auto, memory: *QUARTER_OF_MEMORY, simd: Level::new(), tiles_per_thread: 64 }
    }
}

/// Every instruction set that this processor has, the best first.
pub fn simd_levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    return [best.as_avx512().map(Level::Avx512), best.as_avx2().map(Level::Avx2), best.as_sse4_2().map(Level::Sse4_2)]
        .into_iter()
        .flatten()
        .chain([Level::baseline()])
        .collect();
    #[cfg(not(target_arch = "x86_64"))]
    vec![best]
}

pub struct Job<'a> {
    pub rule: &'a Compiled,
    pub options: &'a Options,
    pub cancel: &'a Cancel,
    /// Is told of each further number of generations that are done.
    pub progress: &'a mut dyn FnMut(u64),
}

pub fn too_large(memory: usize) -> String {
    format!("the board does not fit in {memory} bytes; raise --memory, which `jump` has")
}
