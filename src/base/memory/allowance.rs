//! How much memory the machine, the control group and `ulimit` allow.

use std::path::Path;
use std::sync::LazyLock;

use crate::base::threads::STACK_BYTES;

/// The lower of `ulimit -v` and `ulimit -d`, in bytes. Both count what is only reserved, such as stacks.
pub fn address_space_limit() -> Option<usize> {
    static LIMIT: LazyLock<Option<usize>> = LazyLock::new(|| {
        let soft_limit = |resource| {
            let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
            // Safety: it only writes to `limit`.
            unsafe { libc::getrlimit(resource, &mut limit) };
            (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur as usize)
        };
        [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().filter_map(soft_limit).min()
    });
    *LIMIT
}

/// Stacks may take three fifths of a limited address space. The rest is for the heap.
fn room_for_stacks(address_space: usize) -> usize {
    address_space / 5 * 3
}

/// How many threads may run at once, if each takes `stack_bytes` of the address space.
pub fn most_threads(stack_bytes: usize) -> usize {
    address_space_limit().map_or(usize::MAX, |space| room_for_stacks(space) / stack_bytes).max(1)
}

/// What a process with `jobs` threads may hold, with a margin for the time that work takes to stop.
pub fn default_limit(jobs: usize) -> usize {
    static PHYSICAL: LazyLock<usize> = LazyLock::new(|| {
        let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        installed().min(control_group_limit(&groups, Path::new("/sys/fs/cgroup")))
    });
    let heap = address_space_limit().map_or(usize::MAX, |space| {
        // A job can have a thread that waits for an engine, and the engine's own.
        let stacks = jobs.saturating_mul(2 * STACK_BYTES).min(room_for_stacks(space));
        space - stacks
    });
    heap.min(*PHYSICAL) / 4 * 3
}

fn installed() -> usize {
    // Safety: `sysconf` only reads.
    let figures = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    match figures.map(usize::try_from) {
        [Ok(pages), Ok(page_bytes)] => pages.saturating_mul(page_bytes),
        _ => usize::MAX,
    }
}

/// The least limit on the process's groups and on those above them, where Slurm and systemd set theirs.
///
/// `groups` has a line `ID:CONTROLLERS:PATH` for each hierarchy; that of cgroup v2 names no controller.
fn control_group_limit(groups: &str, mount: &Path) -> usize {
    let mut least = usize::MAX;
    for line in groups.lines() {
        let (hierarchy, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("", "memory.max", group),
            [_, "memory", group] => ("memory", "memory.limit_in_bytes", group),
            _ => continue,
        };
        for folder in Path::new(group.trim_start_matches('/')).ancestors() {
            let text = std::fs::read_to_string(mount.join(hierarchy).join(folder).join(file)).unwrap_or_default();
            least = least.min(text.trim().parse().unwrap_or(usize::MAX));
        }
    }
    least
}

#[cfg(test)]
mod tests {
    use super::control_group_limit;

    #[test]
    fn the_limit_of_a_group_above_counts() {
        let mount = tempfile::tempdir().unwrap();
        let files =
            [("job/step/memory.max", "max\n"), ("job/memory.max", "4096\n"), ("memory/memory.limit_in_bytes", "512\n")];
        for (name, limit) in files {
            let path = mount.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, limit).unwrap();
        }
        assert_eq!(control_group_limit("0::/job/step\n", mount.path()), 4096);
        assert_eq!(control_group_limit("3:cpu:/job\n4:memory:/docker/1\n", mount.path()), 512);
        assert_eq!(control_group_limit("0::/other\n", mount.path()), usize::MAX);
    }
}
