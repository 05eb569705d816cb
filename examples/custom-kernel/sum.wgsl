// Adds up `source`, leaving a partial sum for each workgroup in `sink`.
//
// Threads stride across the array, so one workgroup can finish what many began.

override THREADS: u32 = 256;
// Only the suite's formulas use it.
override PER_THREAD: u32 = 32;

@group(0) @binding(0) var<storage, read> source: array<f32>;
@group(0) @binding(1) var<storage, read_write> sink: array<f32>;

var<workgroup> sums: array<f32, THREADS>;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(local_invocation_index) thread: u32,
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
) {
    var sum = 0.0;
    for (var i = group.x * THREADS + thread; i < arrayLength(&source); i += groups.x * THREADS) {
        sum += source[i];
    }
    sums[thread] = sum;
    for (var half = THREADS / 2; half > 0; half /= 2) {
        workgroupBarrier();
        if thread < half {
            sums[thread] += sums[thread + half];
        }
    }
    if thread == 0 {
        sink[group.x] = sums[0];
    }
}
