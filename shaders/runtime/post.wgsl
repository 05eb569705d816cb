// post: copies a small result to memory that the host can map, and proves that the submit ran.
//
// A token other than 0 is folded into `chain`, which carries the tokens of all earlier submits,
// and the outcome goes to the mailbox's first word.

#include common/thread.wgsl

struct Params {
    source_start: u32,
    mailbox_start: u32,
    count: u32,
    token: u32,
}

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> mailbox: array<u32>;
@group(0) @binding(2) var<storage, read_write> chain: u32;

@compute @workgroup_size(THREADS)
fn post(thread: Thread) {
    let at = grid_start(thread);
    if at < params.count {
        mailbox[params.mailbox_start + at] = source[params.source_start + at];
    }
    if at == 0u && params.token != 0u {
        let proof = chain * 31u + params.token;
        chain = proof;
        mailbox[0] = proof;
    }
}
