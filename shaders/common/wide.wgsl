// 64-bit integers as a low and a high word, since not every GPU has them.

alias Wide = vec2u;

fn widen(value: i32) -> Wide {
    return bitcast<Wide>(vec2i(value, value >> 31u));
}

fn wide_add(a: Wide, b: Wide) -> Wide {
    let low = a.x + b.x;
    return Wide(low, a.y + b.y + u32(low < a.x));
}

fn wide_subtract(a: Wide, b: Wide) -> Wide {
    return Wide(a.x - b.x, a.y - b.y - u32(b.x > a.x));
}

// Signed.
fn wide_less(a: Wide, b: Wide) -> bool {
    return select(bitcast<i32>(b.y) > bitcast<i32>(a.y), b.x > a.x, a.y == b.y);
}

// The high word of a product, from those of its 16-bit halves.
fn high_product(a: u32, b: u32) -> u32 {
    let low = (a & 0xffffu) * (b & 0xffffu);
    let first = (a >> 16u) * (b & 0xffffu) + (low >> 16u);
    let second = (a & 0xffffu) * (b >> 16u) + (first & 0xffffu);
    return (a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u);
}

// It wraps, so it serves for signed values too.
fn wide_multiply(a: Wide, b: Wide) -> Wide {
    return Wide(a.x * b.x, high_product(a.x, b.x) + a.x * b.y + a.y * b.x);
}
