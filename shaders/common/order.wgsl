// Unsigned keys that sort as values of any 32-bit type do, as in runner/kernels/order.rs.
//
// The shader that includes this has `flip` and `flip_negative` in its `params`.

fn to_key(bits: u32) -> u32 {
    return bits ^ params.flip ^ (u32(i32(bits) >> 31u) & params.flip_negative);
}

fn from_key(key: u32) -> u32 {
    let bits = key ^ params.flip;
    return bits ^ (u32(i32(bits) >> 31u) & params.flip_negative);
}
