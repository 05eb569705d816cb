// per_subgroup: squared distances, with the lanes of a subgroup spread along each vector.
//
// Method:  a team of lanes reads four rows, a quad to a lane, and adds up across lanes. A team is
//          the whole subgroup, unless the rows are too short for it.
// Why:     loads are coalesced with no change of layout. Four rows keep four loads in flight,
//          share the loads of the queries, and share most of the shuffles.

#include common/distance.wgsl
#include common/thread.wgsl

#if subgroups
// Lanes without `bit` get the sum of `low` over their pair of lanes; the others that of `high`.
fn fold_pair(lane: u32, bit: u32, low: vec4f, high: vec4f) -> vec4f {
    let is_high = (lane & bit) != 0u;
    return select(low, high, is_high) + subgroupShuffleXor(select(high, low, is_high), bit);
}

// The distances from row `row + lane % 4`. Every lane of the subgroup must call it.
fn team_distances(team: u32, lane: u32, row: u32, query: u32) -> vec4f {
    var sums = mat4x4f();
    for (var first = 0u; first < QUADS; first += team) {
        let quad = first + lane;
        let batch = batch_quads(query, quad);
        sums[0] = add_batch(sums[0], quad, vector_quad(row, quad), batch);
        sums[1] = add_batch(sums[1], quad, vector_quad(row + 1u, quad), batch);
        sums[2] = add_batch(sums[2], quad, vector_quad(row + 2u, quad), batch);
        sums[3] = add_batch(sums[3], quad, vector_quad(row + 3u, quad), batch);
    }
    let front = fold_pair(lane, 1u, sums[0], sums[1]);
    var total = fold_pair(lane, 2u, front, fold_pair(lane, 1u, sums[2], sums[3]));
    for (var bit = 4u; bit < team; bit <<= 1u) {
        total += subgroupShuffleXor(total, bit);
    }
    return total;
}

@compute @workgroup_size(THREADS)
fn per_subgroup(thread: Thread) {
    let team = min(2u << firstLeadingBit(max(QUADS, 4u) - 1u), thread.lanes);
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
