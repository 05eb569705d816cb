// A hash join and a group-by as one would first write them in CUDA: linear probing at half load, and
// a thread for each row. A slot of 0 is empty, so a key is stored beside a word that is never 0.

using u32 = unsigned int;
using u64 = unsigned long long;

__device__ u32 slot_of(u32 key, u32 bits) {
    key *= 0x9e3779b1u;
    return (key ^ key >> 15) * 0x85ebca6bu >> (32 - bits);
}

__device__ u32 own_row() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Keys must be distinct. A slot is the key, and its row plus one.
extern "C" __global__ void build(const u32* keys, u32 rows, u64* table, u32 bits) {
    u32 row = own_row();
    if (row >= rows) return;
    u32 at = slot_of(keys[row], bits);
    while (atomicCAS(table + at, 0, u64(keys[row]) << 32 | row + 1) != 0) at = (at + 1) & ((1u << bits) - 1);
}

// One atomic on the cursor serves a whole block.
extern "C" __global__ void probe(const u32* keys, u32 rows, const u64* table, u32 bits, uint2* pairs,
                                 u32* cursor) {
    __shared__ u32 block_pairs, block_start;
    if (threadIdx.x == 0) block_pairs = 0;
    __syncthreads();
    u32 row = own_row(), match = 0;
    if (row < rows) {
        u32 key = keys[row], at = slot_of(key, bits);
        u64 slot;
        while ((slot = table[at]) != 0 && slot >> 32 != key) at = (at + 1) & ((1u << bits) - 1);
        match = u32(slot);
    }
    u32 place = match ? atomicAdd(&block_pairs, 1) : 0;
    __syncthreads();
    if (threadIdx.x == 0) block_start = atomicAdd(cursor, block_pairs);
    __syncthreads();
    if (match) pairs[block_start + place] = make_uint2(match - 1, row);
}

// In the layout of the op's result.
struct Group {
    u32 key, count;
    u64 sum;
};

// The first row of a key claims its slot with the key and a count of 1.
extern "C" __global__ void aggregate(const u32* keys, const int* values, u32 rows, Group* table, u32 bits) {
    u32 row = own_row();
    if (row >= rows) return;
    u32 key = keys[row], at = slot_of(key, bits);
    for (;; at = (at + 1) & ((1u << bits) - 1)) {
        u64* head = reinterpret_cast<u64*>(table + at);
        u64 found = *static_cast<volatile u64*>(head);
        if (found == 0 && (found = atomicCAS(head, 0, 1ull << 32 | key)) == 0) break;
        if (u32(found) == key) {
            atomicAdd(&table[at].count, 1);
            break;
        }
    }
    atomicAdd(&table[at].sum, u64(values[row]));
}

extern "C" __global__ void collect(const Group* table, u32 slots, Group* groups, u32* cursor) {
    u32 at = own_row();
    if (at < slots && table[at].count != 0) groups[atomicAdd(cursor, 1)] = table[at];
}
