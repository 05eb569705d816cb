// A team: neighbouring lanes of a subgroup that read four rows together, a quad to a lane.
//
// Why:     loads are coalesced with no change of layout. Four rows keep four loads in flight,
//          share the loads of the queries, and share most of the shuffles.

#include common/thread.wgsl
#include common/vectors.wgsl

#if subgroups
// The whole subgroup, unless the rows are too short for it.
fn team_size(thread: Thread) -> u32 {
    return min(2u << firstLeadingBit(max(QUADS, 4u) - 1u), thread.lanes);
}

// Lanes without `bit` get the sum of `low` over their pair of lanes; the others that of `high`.
fn fold_pair(lane: u32, bit: u32, low: f32, high: f32) -> f32 {
    let is_high = (lane & bit) != 0u;
    return select(low, high, is_high) + subgroupShuffleXor(select(high, low, is_high), bit);
}

// The team's total of `sums[lane % 4]`. Every lane of the subgroup must call it.
fn team_total(team: u32, lane: u32, sums: vec4f) -> f32 {
    let front = fold_pair(lane, 1u, sums.x, sums.y);
    var total = fold_pair(lane, 2u, front, fold_pair(lane, 1u, sums.z, sums.w));
    for (var bit = 4u; bit < team; bit <<= 1u) {
        total += subgroupShuffleXor(total, bit);
    }
    return total;
}
#endif
