// per_thread: squared distances, with a thread for each vector and batch of queries.
//
// Method:  a thread walks along its vector. Neighbouring workgroups take the same rows against
//          different batches, so the rows come from the cache.
// Why:     one kernel for both layouts isolates the cost of uncoalesced loads. Row by row,
//          neighbouring threads read a whole vector apart; TRANSPOSED, side by side.

#include common/distance.wgsl
#include common/thread.wgsl

@compute @workgroup_size(THREADS)
fn per_thread(thread: Thread) {
    let batches = (params.queries + 3u) / 4u;
    let blocks = (params.rows + THREADS - 1u) / THREADS;
    for (var task = thread.group.x; task < blocks * batches; task += thread.groups.x) {
        measure_batch(task / batches * THREADS + thread.index, task % batches * 4u);
    }
}
