// A radix-2 FFT of one signal for each workgroup, in workgroup memory.

const BITS = 10u;
const POINTS = 1u << BITS;
const THREADS = 256u;
const PI = 3.14159265;

@group(0) @binding(0) var<storage, read> signals: array<vec2f>;
@group(0) @binding(1) var<storage, read_write> spectra: array<vec2f>;

var<workgroup> points: array<vec2f, POINTS>;

@compute @workgroup_size(THREADS)
fn fft(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) group: vec3u) {
    let first = group.x * POINTS;
    for (var at = thread; at < POINTS; at += THREADS) {
        points[reverseBits(at) >> (32u - BITS)] = signals[first + at];
    }
    for (var span = 1u; span < POINTS; span *= 2u) {
        workgroupBarrier();
        for (var pair = thread; pair < POINTS / 2u; pair += THREADS) {
            let turn = pair & (span - 1u);
            let low = 2u * pair - turn;
            let angle = -PI * f32(turn) / f32(span);
            let even = points[low];
            let odd = mat2x2f(cos(angle), sin(angle), -sin(angle), cos(angle)) * points[low + span];
            points[low] = even + odd;
            points[low + span] = even - odd;
        }
    }
    workgroupBarrier();
    for (var at = thread; at < POINTS; at += THREADS) {
        spectra[first + at] = points[at];
    }
}
