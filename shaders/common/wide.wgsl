// 64-bit integers as a low and a high word, since not every GPU has them.

alias Wide = vec2u;

fn widen(value: i32) -> Wide {
    return bitcast<Wide>(vec2i(value, value >> 31u));
}

fn wide_add(a: Wide, b: Wide) -> Wide {
    let low = a.x + b.x;
    return Wide(low, a.y + b.y + u32(low < a.x));
}
