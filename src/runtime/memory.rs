//! How much memory this process can still take.

use std::fs::read_to_string;
use std::path::Path;

use sysinfo::System;

/// Most of what there is room for, in buffers that take `addresses_per_byte` of what they fill.
pub fn available_memory(addresses_per_byte: usize) -> usize {
    physical_room().min(address_room() / addresses_per_byte) / 4 * 3
}

/// What the machine, the container and the limit on address space leave.
pub fn room() -> usize {
    physical_room().min(address_room())
}

fn physical_room() -> usize {
    let mut system = System::new();
    system.refresh_memory();
    // On macOS, "available" includes the pages that other programs are using.
    let unused = system.total_memory().saturating_sub(system.used_memory());
    let memberships = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let in_cgroups = cgroup_room(&memberships, Path::new("/sys/fs/cgroup"));
    usize::try_from(system.available_memory().min(unused).min(in_cgroups)).unwrap_or(usize::MAX)
}

/// What `ulimit -v` leaves.
pub fn address_room() -> usize {
    #[cfg(target_os = "linux")]
    if let Ok(most) = rlimit::Resource::AS.get_soft()
        && most != rlimit::INFINITY
        && let Some(kilobytes) = figure(Path::new("/proc/self/status"), "VmSize:")
    {
        return usize::try_from(most.saturating_sub(kilobytes << 10)).unwrap_or(usize::MAX);
    }
    usize::MAX
}

/// The files of one version of cgroups.
struct CgroupFiles {
    /// The version's entry in the second field of /proc/self/cgroup, and its folder.
    controller: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// The lines of memory.stat that count what the kernel gives up on demand. Shared memory,
    /// such as /dev/shm, is in "file" and "cache" but in none of these.
    reclaimable: &'static [&'static str],
}

const CGROUPS: [CgroupFiles; 2] = [
    CgroupFiles {
        controller: "",
        limit: "memory.max",
        usage: "memory.current",
        reclaimable: &["active_file ", "inactive_file ", "slab_reclaimable "],
    },
    CgroupFiles {
        controller: "memory",
        limit: "memory.limit_in_bytes",
        usage: "memory.usage_in_bytes",
        reclaimable: &["total_active_file ", "total_inactive_file "],
    },
];

/// The least that any cgroup above this process leaves. Each one's usage includes the siblings'.
/// sysinfo sets the tightest limit against the innermost cgroup's anonymous pages alone.
fn cgroup_room(memberships: &str, root: &Path) -> u64 {
    let mut room = u64::MAX;
    for line in memberships.lines() {
        let [_, controllers, path] = line.splitn(3, ':').collect::<Vec<_>>()[..] else { continue };
        let is_listed =
            |files: &&CgroupFiles| controllers.split(',').any(|c| c == files.controller);
        let Some(files) = CGROUPS.iter().find(is_listed) else { continue };
        for cgroup in Path::new(path.trim_start_matches('/')).ancestors() {
            let folder = root.join(files.controller).join(cgroup);
            let Some(limit) = figure(&folder.join(files.limit), "") else { continue };
            let usage = figure(&folder.join(files.usage), "").unwrap_or(0);
            let stat = |name: &&str| figure(&folder.join("memory.stat"), name);
            let reclaimable: u64 = files.reclaimable.iter().filter_map(stat).sum();
            room = room.min(limit.saturating_sub(usage.saturating_sub(reclaimable)));
        }
    }
    room
}

/// The number after `label` on the first line that starts with it.
fn figure(file: &Path, label: &str) -> Option<u64> {
    let text = read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const GB: u64 = 1_000_000_000;

    fn room_with(name: &str, memberships: &str, files: &[(&str, String)]) -> u64 {
        let root = std::env::temp_dir().join(format!("cgroup-{name}-{}", std::process::id()));
        for (path, text) in files {
            std::fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            std::fs::write(root.join(path), text).unwrap();
        }
        let room = cgroup_room(memberships, &root);
        std::fs::remove_dir_all(root).unwrap();
        room
    }

    #[test]
    fn siblings_and_shared_memory_count_against_a_cgroup() {
        let files = [
            ("pod/memory.max", format!("{}\n", 4 * GB)),
            ("pod/memory.current", format!("{}\n", 7 * GB / 2)),
            ("pod/memory.stat", format!("anon {GB}\nfile {0}\nshmem {0}\n", 5 * GB / 2)),
            ("pod/us/memory.max", "max\n".into()),
            ("pod/us/memory.current", "1000\n".into()),
        ];
        assert_eq!(room_with("v2", "0::/pod/us\n", &files), GB / 2);
    }

    #[test]
    fn the_file_cache_does_not_count_and_a_container_sees_its_cgroup_as_the_root() {
        let stat = format!("inactive_file 5\ntotal_inactive_file {GB}\ntotal_active_file {GB}\n");
        let files = [
            ("memory/memory.limit_in_bytes", format!("{}\n", 4 * GB)),
            ("memory/memory.usage_in_bytes", format!("{}\n", 3 * GB)),
            ("memory/memory.stat", stat),
        ];
        assert_eq!(room_with("v1", "5:cpu:/\n4:memory:/docker/abc\n0::/\n", &files), 3 * GB);
    }
}
