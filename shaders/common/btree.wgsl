// The pages of a B+tree, as runner/kernels/index/btree/mod.rs describes them, and the way down.

// The most entries in a page.
override PAGE = 32u;

#if updates
@group(0) @binding(0) var<storage, read_write> pages: array<u32>;
@group(0) @binding(1) var<storage, read_write> counts: array<u32>;
#else
@group(0) @binding(0) var<storage, read> pages: array<u32>;
@group(0) @binding(1) var<storage, read> counts: array<u32>;
#endif

// The last slot of a page whose key is at most the bound; or the first, which is not looked at.
fn slot_in(page: u32, bound: u32) -> u32 {
    let count = counts[page];
    var slot = 0u;
    for (var step = PAGE / 2u; step > 0u; step >>= 1u) {
        let next = slot + step;
        slot = select(slot, next, (pages[2u * PAGE * page + next] <= bound) & (next < count));
    }
    return slot;
}

fn key_in(page: u32, slot: u32) -> u32 {
    return pages[2u * PAGE * page + slot];
}

fn value_in(page: u32, slot: u32) -> u32 {
    return pages[2u * PAGE * page + PAGE + slot];
}

// Whether the key at a leaf's slot_in is at most the bound.
fn reaches(page: u32, slot: u32, bound: u32) -> bool {
    return counts[page] > 0u && key_in(page, slot) <= bound;
}

fn child_of(page: u32, bound: u32) -> u32 {
    return value_in(page, slot_in(page, bound));
}
