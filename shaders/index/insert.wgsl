// insert: puts sorted items into one level of a B+tree, in place. Each kernel is over the items.
//
// Writes:  begin:   `items` for the leaves, from sorted keys and rows.
//          locate:  each item's page, `descents` levels below the root, and its slot there.
//          plan:    the run of items that share its page; and for a run's first, in `splits`, the
//                   pages that it adds.
//          shift:   given `split_ends`, the prefix sums of those: a page's old entries, moved.
//          settle:  the items themselves.
//          The last two leave an item in `parents` for each new page.
//
// Why:     sorted items that share a page are neighbours, so no page needs a lock.

#define updates
#include common/btree.wgsl
#include common/run.wgsl
#include common/thread.wgsl

struct Params {
    items: u32,
    root: u32,
    descents: u32,
    in_leaves: u32,
    next_page: u32,
}

struct Item {
    // A key that leads from the root to its page. Its own may not, where keys repeat.
    route: u32,
    key: u32,
    value: u32,
    page: u32,
    // The page's old entries that come before it.
    slot: u32,
    run_start: u32,
    run_end: u32,
    // The page's old entries and the run's together.
    total: u32,
}

var<immediate> params: Params;
@group(0) @binding(2) var<storage, read> keys: array<u32>;
@group(0) @binding(3) var<storage, read> rows: array<u32>;
@group(0) @binding(4) var<storage, read_write> items: array<Item>;
@group(0) @binding(5) var<storage, read_write> parents: array<Item>;
@group(0) @binding(6) var<storage, read_write> splits: array<u32>;
@group(0) @binding(7) var<storage, read> split_ends: array<u32>;

fn label(at: u32) -> u32 {
    return items[at].page;
}

fn pages_for(entries: u32) -> u32 {
    return (entries + PAGE - 1u) / PAGE;
}

@compute @workgroup_size(THREADS)
fn begin(thread: Thread) {
    for (var at = grid_start(thread); at < params.items; at += grid_step(thread)) {
        items[at] = Item(keys[at], keys[at], rows[at], 0u, 0u, 0u, 0u, 0u);
    }
}

@compute @workgroup_size(THREADS)
fn locate(thread: Thread) {
    for (var at = grid_start(thread); at < params.items; at += grid_step(thread)) {
        let route = items[at].route;
        var page = params.root;
        for (var descent = 0u; descent < params.descents; descent++) {
            page = child_of(page, route);
        }
        let slot = slot_in(page, route);
        items[at].page = page;
        items[at].slot = slot + u32(params.in_leaves == 0u || reaches(page, slot, route));
    }
}

@compute @workgroup_size(THREADS)
fn plan(thread: Thread) {
    for (var at = grid_start(thread); at < params.items; at += grid_step(thread)) {
        let run = run_around(at, params.items);
        let total = counts[items[at].page] + run.y - run.x;
        items[at].run_start = run.x;
        items[at].run_end = run.y;
        items[at].total = total;
        splits[at] = select(0u, pages_for(total) - 1u, at == run.x);
    }
}

// The entries that each of a run's pages takes, but for the last.
fn share_of(item: Item) -> u32 {
    return (item.total + pages_for(item.total) - 1u) / pages_for(item.total);
}

// Writes an entry at its position among all those of the item's page and run.
fn put(item: Item, position: u32, key: u32, value: u32) {
    let share = share_of(item);
    let slot = position % share;
    var page = item.page;
    if position >= share {
        let parent = split_ends[item.run_start] - pages_for(item.total) + position / share;
        page = min(params.next_page + parent, arrayLength(&pages) / (2u * PAGE) - 1u);
        if slot == 0u {
            counts[page] = min(share, item.total - position);
            parents[parent] = Item(item.route, key, page, 0u, 0u, 0u, 0u, 0u);
        }
    }
    pages[2u * PAGE * page + slot] = key;
    pages[2u * PAGE * page + PAGE + slot] = value;
}

// From the last entry to the first, so that none is overwritten before it has moved.
fn shift_page(item: Item) {
    var end = item.run_end;
    let staying = min(item.slot, share_of(item));
    for (var above = item.total - (end - item.run_start); above > staying; above--) {
        let slot = above - 1u;
        var low = item.run_start;
        while low < end {
            let middle = (low + end) / 2u;
            let is_before = items[middle].slot <= slot;
            low = select(low, middle + 1u, is_before);
            end = select(middle, end, is_before);
        }
        put(item, slot + end - item.run_start, key_in(item.page, slot), value_in(item.page, slot));
    }
    counts[item.page] = share_of(item);
}

@compute @workgroup_size(THREADS)
fn shift(thread: Thread) {
    for (var at = grid_start(thread); at < params.items; at += grid_step(thread)) {
        if items[at].run_start == at {
            shift_page(items[at]);
        }
    }
}

@compute @workgroup_size(THREADS)
fn settle(thread: Thread) {
    for (var at = grid_start(thread); at < params.items; at += grid_step(thread)) {
        let item = items[at];
        put(item, item.slot + at - item.run_start, item.key, item.value);
    }
}
