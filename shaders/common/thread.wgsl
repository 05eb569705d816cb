// Where an invocation is, in a one-dimensional workgroup of THREADS. Entry points take a Thread.

#if large_groups
const THREADS = 1024u;
#else
const THREADS = 256u;
#endif

struct Thread {
    @builtin(local_invocation_index) index: u32,
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
#if subgroups
    @builtin(subgroup_invocation_id) lane: u32,
    @builtin(subgroup_size) lanes: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(num_subgroups) subgroups: u32,
#endif
}

// Its place in the workgroup, in the order of subgroups and lanes. Nothing promises that this is
// `index`, so a kernel that keeps order through a scan assigns its rows by rank.
fn rank(thread: Thread) -> u32 {
#if subgroups
    return thread.subgroup * thread.lanes + thread.lane;
#else
    return thread.index;
#endif
}

// The start and the step of a loop that strides across the whole grid.
fn grid_start(thread: Thread) -> u32 {
    return thread.group.x * THREADS + thread.index;
}

fn grid_step(thread: Thread) -> u32 {
    return thread.groups.x * THREADS;
}
