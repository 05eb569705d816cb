// The softmax of each row, twice: plainly, as the reference, and with a workgroup for each row.

struct Params {
    size: u32,
    columns: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> logits: array<f32>;
@group(0) @binding(2) var<storage, read_write> result: array<f32>;

@compute @workgroup_size(64)
fn plain(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= params.size {
        return;
    }
    let start = id.x * params.columns;
    let end = start + params.columns;
    var largest = logits[start];
    for (var i = start; i < end; i++) {
        largest = max(largest, logits[i]);
    }
    var total = 0.0;
    for (var i = start; i < end; i++) {
        total += exp(logits[i] - largest);
    }
    for (var i = start; i < end; i++) {
        result[i] = exp(logits[i] - largest) / total;
    }
}

const THREADS = 64u;

// The largest logit so far, and the sum of exponentials relative to it.
var<workgroup> states: array<vec2f, THREADS>;

fn merge(a: vec2f, b: vec2f) -> vec2f {
    let largest = max(a.x, b.x);
    return vec2f(largest, a.y * exp(a.x - largest) + b.y * exp(b.x - largest));
}

@compute @workgroup_size(THREADS)
fn by_row(@builtin(workgroup_id) row: vec3u, @builtin(local_invocation_index) thread: u32) {
    let start = row.x * params.columns;
    let end = start + params.columns;
    var state = vec2f(logits[start], 0.0);
    for (var i = start + thread; i < end; i += THREADS) {
        state = merge(state, vec2f(logits[i], 1.0));
    }
    states[thread] = state;
    for (var half = THREADS / 2; half > 0; half /= 2) {
        workgroupBarrier();
        if thread < half {
            states[thread] = merge(states[thread], states[thread + half]);
        }
    }
    let whole = workgroupUniformLoad(&states[0]);
    for (var i = start + thread; i < end; i += THREADS) {
        result[i] = exp(logits[i] - whole.x) / whole.y;
    }
}
