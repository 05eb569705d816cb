// per_subgroup: squared distances, with a team of lanes for each four rows and batch of queries.

#include common/distance.wgsl
#include common/team.wgsl

#if subgroups
// The distances from row `row + lane % 4`. Every lane of the subgroup must call it.
fn team_distances(team: u32, lane: u32, row: u32, query: u32) -> vec4f {
    // A column is four rows against one query.
    var sums = mat4x4f();
    for (var first = 0u; first < QUADS; first += team) {
        let quad = first + lane;
        let batch = batch_quads(query, quad);
        let rows = row_quads(four_from(row), quad);
        sums[0] = add_distances(sums[0], quad, rows, batch[0]);
        sums[1] = add_distances(sums[1], quad, rows, batch[1]);
        sums[2] = add_distances(sums[2], quad, rows, batch[2]);
        sums[3] = add_distances(sums[3], quad, rows, batch[3]);
    }
    var totals = vec4f(team_total(team, lane, sums[0]), 0.0, 0.0, 0.0);
    if BATCH > 1u {
        totals.y = team_total(team, lane, sums[1]);
    }
    if BATCH > 2u {
        totals.z = team_total(team, lane, sums[2]);
        totals.w = team_total(team, lane, sums[3]);
    }
    return totals;
}

@compute @workgroup_size(THREADS)
fn per_subgroup(thread: Thread) {
    let team = team_size(thread);
    let lane = thread.lane % team;
    let block_rows = 4u * THREADS / team;
    let batches = (params.queries + 3u) / 4u;
    let blocks = (params.rows + block_rows - 1u) / block_rows;
    for (var task = thread.group.x; task < blocks * batches; task += thread.groups.x) {
        let row = task / batches * block_rows + rank(thread) / team * 4u;
        let query = task % batches * 4u;
        let batch = team_distances(team, lane, row, query);
        if lane < 4u {
            store_batch(row + lane, query, batch);
        }
    }
}
#endif
