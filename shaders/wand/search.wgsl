// search: the k best documents of one partition, group.y, of one query.
//
// Writes:  list `query * partitions + partition`, whose distances are scores negated.
//
// Method:  lists go in descending order of their bounds. A document belongs to the first list that
//          has it, so it can gain only the bounds of the later ones. A thread takes a posting, and
//          looks its document up in those for as long as it can still reach the threshold. Once
//          the remaining lists' bounds cannot, the partition is done.
// Why:     that is WAND's test, without its cursors, which one thread would have to move in turn.

#include common/best.wgsl

struct Params {
    documents: u32,
    terms: u32,
    k: u32,
    needs_all: u32,
    first_query: u32,
}

const READ = 1u;
const READ_AND_WRITE = 2u;

// How partitions share their query's threshold; 0 is not at all.
override SHARING = 0u;
// A partition has an equal share of each list, and not a range of documents. A document whose
// postings fall in different partitions then gets only part of its score.
override BY_LENGTH = 0u;

var<immediate> params: Params;
@group(0) @binding(0) var<storage, read> offsets: array<u32>;
@group(0) @binding(1) var<storage, read> documents: array<u32>;
@group(0) @binding(2) var<storage, read> scores: array<f32>;
@group(0) @binding(3) var<storage, read> bounds: array<f32>;
@group(0) @binding(4) var<storage, read> queries: array<u32>;
// The bits of a score, which are in order since it is positive.
@group(0) @binding(7) var<storage, read_write> thresholds: array<atomic<u32>>;

const NONE = 0xffffffffu;
const MOST_TERMS = 64u;
// As in runner/ops/wand/mod.rs.
const SLACK = 1.00001;

struct List {
    start: u32,
    end: u32,
    // Its bound, with those of all later lists.
    reach: f32,
}

var<workgroup> lists: array<List, MOST_TERMS + 1u>;
// Negative where there is no term.
var<workgroup> term_bounds: array<f32, MOST_TERMS>;
var<workgroup> shared_threshold: f32;

// The first posting from `start` to `end` whose document is at least `document`.
fn first_from(start: u32, end: u32, document: u32) -> u32 {
    var low = start;
    var high = end;
    while low < high {
        let middle = low + (high - low) / 2u;
        let is_before = documents[middle] < document;
        low = select(low, middle + 1u, is_before);
        high = select(middle, high, is_before);
    }
    return low;
}

fn find(list: u32, document: u32) -> u32 {
    let end = lists[list].end;
    let at = first_from(lists[list].start, end, document);
    return select(NONE, at, at < end && documents[at] == document);
}

// Where share `part` of `parts` starts, without a product that could wrap.
fn share_start(total: u32, part: u32, parts: u32) -> u32 {
    return total / parts * part + total % parts * part / parts;
}

fn partition_start(thread: Thread, term: u32, part: u32) -> u32 {
    let start = offsets[term];
    let end = offsets[term + 1u];
    if BY_LENGTH == 1u {
        return start + share_start(end - start, part, thread.groups.y);
    }
    return first_from(start, end, share_start(params.documents, part, thread.groups.y));
}

// Fills `lists`, and returns how many there are. Two threads find the two ends of each.
fn order_lists(thread: Thread, query: u32) -> u32 {
    let own = thread.index / 2u;
    var term = NONE;
    var edge = 0u;
    if own < params.terms {
        term = queries[query * params.terms + own];
        term_bounds[own] = -1.0;
    }
    workgroupBarrier();
    if term != NONE {
        term_bounds[own] = bounds[term];
        edge = partition_start(thread, term, thread.group.y + thread.index % 2u);
    }
    workgroupBarrier();
    let bound = term_bounds[min(own, params.terms - 1u)];
    var count = 0u;
    var place = 0u;
    var reach = 0.0;
    for (var other = 0u; other < params.terms; other++) {
        let theirs = term_bounds[other];
        let is_earlier = theirs > bound || (theirs == bound && own > other);
        count += u32(theirs >= 0.0);
        place += u32(is_earlier);
        reach += select(max(theirs, 0.0), 0.0, is_earlier);
    }
    if term != NONE && thread.index % 2u == 0u {
        lists[place].start = edge;
        lists[place].reach = reach;
    } else if term != NONE {
        lists[place].end = edge;
    }
    workgroupBarrier();
    return count;
}

fn consider(list: u32, count: u32, at: u32, threshold: f32) {
    let document = documents[at];
    var score = scores[at];
    for (var later = list + 1u; later < count; later++) {
        if (score + lists[later].reach) * SLACK < threshold {
            return;
        }
        let found = find(later, document);
        if found != NONE {
            score += scores[found];
        } else if params.needs_all == 1u {
            return;
        }
    }
    if score * SLACK < threshold {
        return;
    }
    for (var earlier = 0u; earlier < list; earlier++) {
        if find(earlier, document) != NONE {
            return;
        }
    }
    offer(entry_of(-score, document));
}

// The k-th best score so far, as far as the bar has been set.
fn own_threshold() -> f32 {
    return max(-distance_of(bar), 0.0);
}

fn exchange_threshold(thread: Thread, query: u32) -> f32 {
    if thread.index == 0u {
        shared_threshold = bitcast<f32>(atomicMax(&thresholds[query], bitcast<u32>(own_threshold())));
    }
    return workgroupUniformLoad(&shared_threshold);
}

@compute @workgroup_size(THREADS)
fn search(thread: Thread) {
    let query = params.first_query + thread.group.x;
    let count = order_lists(thread, query);
    var threshold = 0.0;
    if SHARING != 0u {
        threshold = exchange_threshold(thread, query);
    }
    for (var list = 0u; list < select(count, min(count, 1u), params.needs_all == 1u); list++) {
        let own = lists[list];
        for (var first = own.start; first < own.end && own.reach * SLACK >= threshold; first += THREADS) {
            if first + thread.index < own.end {
                consider(list, count, first + thread.index, threshold);
            }
            // The bar decides how much is skipped, so it is set sooner than a full list would.
            cut_from(thread, params.k, min(2u * params.k, CAPACITY - THREADS));
            threshold = max(threshold, own_threshold());
            if SHARING == READ_AND_WRITE {
                threshold = max(threshold, exchange_threshold(thread, query));
            }
        }
    }
    if SHARING == READ {
        exchange_threshold(thread, query);
    }
    write_best(thread, params.k, query * thread.groups.y + thread.group.y);
}
