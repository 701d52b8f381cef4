//! How much memory this process can still take.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// The bytes that a call may take unless it is told otherwise.
#[pyo3::pyfunction]
pub fn available_memory() -> usize {
    default_limit()
}

/// Most of what the machine, the container and the limit on address space leave.
pub fn default_limit() -> usize {
    let mut system = System::new();
    system.refresh_memory();
    let mut room = system.available_memory();
    if let Ok(pid) = sysinfo::get_current_pid() {
        let memory = ProcessRefreshKind::nothing().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, memory);
        if let Some(process) = system.process(pid) {
            // A container's file cache is given up on demand, so only resident memory counts.
            for limits in [system.cgroup_limits(), process.cgroup_limits()].into_iter().flatten() {
                room = room.min(limits.total_memory.saturating_sub(limits.rss));
            }
            #[cfg(unix)]
            if let Ok(most) = rlimit::Resource::AS.get_soft() {
                // Buffers reserve up to twice what they fill.
                room = room.min(most.saturating_sub(process.virtual_memory()) / 2);
            }
        }
    }
    usize::try_from(room / 4 * 3).unwrap_or(usize::MAX)
}
