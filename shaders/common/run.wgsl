// The run of equal labels around an item, where equal labels are neighbours.
//
// The shader that includes this defines `fn label(at: u32) -> u32`.

// How many of the `most` items beyond `at`, in `direction` 1 or -1, share its label. Steps double
// and then halve, so the usual short run takes one or two.
fn run_reach(at: u32, direction: i32, most: u32) -> u32 {
    let own = label(at);
    var reach = 0u;
    var step = 1u;
    var growing = true;
    while step > 0u {
        let next = reach + step;
        let same = next <= most && label(at + u32(direction) * next) == own;
        reach = select(reach, next, same);
        growing &= same;
        step = select(step >> 1u, step << 1u, growing);
    }
    return reach;
}

// Its start and its end.
fn run_around(at: u32, count: u32) -> vec2u {
    return vec2u(at - run_reach(at, -1, at), at + 1u + run_reach(at, 1, count - 1u - at));
}
