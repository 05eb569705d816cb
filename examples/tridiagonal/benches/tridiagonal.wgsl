// Parallel cyclic reduction: a thread for each equation. Every step removes an equation's two
// neighbours from it, and so doubles the distance to those that remain.

const UNKNOWNS = 256u;

// Below the diagonal, on it, above it, and the right side.
@group(0) @binding(0) var<storage, read> equations: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> unknowns: array<f32>;

var<workgroup> system: array<vec4f, UNKNOWNS>;

@compute @workgroup_size(UNKNOWNS)
fn solve(@builtin(local_invocation_index) row: u32, @builtin(global_invocation_id) id: vec3u) {
    var own = equations[id.x];
    for (var distance = 1u; distance < UNKNOWNS; distance *= 2u) {
        system[row] = own;
        workgroupBarrier();
        // A neighbour beyond the ends has a coefficient of 0, so any equation can stand in for it.
        let before = system[(row - distance) % UNKNOWNS];
        let after = system[(row + distance) % UNKNOWNS];
        workgroupBarrier();
        let low = before * (own.x / before.y);
        let high = after * (own.z / after.y);
        own = vec4f(-low.x, own.y - low.z - high.x, -high.z, own.w - low.w - high.w);
    }
    unknowns[id.x] = own.w / own.y;
}
