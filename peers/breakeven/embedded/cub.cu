// CUB's algorithms as C functions. As in CUB, a null `temp` only asks for its size.

#include <cub/cub.cuh>
#include <thrust/iterator/transform_iterator.h>

using u32 = unsigned int;
using i64 = long long;

struct Between {
    float low, high;
    __device__ bool operator()(float value) const { return value >= low && value <= high; }
};

struct Counted {
    Between between;
    __device__ u32 operator()(float value) const { return between(value); }
};

struct Tally {
    i64 count, sum;
    __device__ Tally operator+(const Tally& other) const { return {count + other.count, sum + other.sum}; }
};

struct OneRow {
    __device__ Tally operator()(int value) const { return {1, value}; }
};

extern "C" {

int sum(void* temp, size_t* bytes, const float* values, float* total, size_t rows) {
    return cub::DeviceReduce::Sum(temp, *bytes, values, total, int(rows));
}

int count(void* temp, size_t* bytes, const float* values, u32* total, size_t rows, float low, float high) {
    auto passing = thrust::make_transform_iterator(values, Counted{{low, high}});
    return cub::DeviceReduce::Sum(temp, *bytes, passing, total, int(rows));
}

int keep(void* temp, size_t* bytes, const float* values, float* kept, u32* total, size_t rows, float low,
         float high) {
    return cub::DeviceSelect::If(temp, *bytes, values, kept, total, int(rows), Between{low, high});
}

int sort(void* temp, size_t* bytes, const u32* keys, u32* sorted_keys, const int* values, int* sorted_values,
         size_t rows) {
    return cub::DeviceRadixSort::SortPairs(temp, *bytes, keys, sorted_keys, values, sorted_values, int(rows));
}

int sort_keys(void* temp, size_t* bytes, const u32* keys, u32* sorted_keys, size_t rows) {
    return cub::DeviceRadixSort::SortKeys(temp, *bytes, keys, sorted_keys, int(rows));
}

int scan(void* temp, size_t* bytes, const u32* values, u32* sums, size_t rows) {
    return cub::DeviceScan::InclusiveSum(temp, *bytes, values, sums, int(rows));
}

int reduce_runs(void* temp, size_t* bytes, const u32* keys, u32* distinct, const int* values, Tally* tallies,
                u32* total, size_t rows) {
    auto each = thrust::make_transform_iterator(values, OneRow{});
    return cub::DeviceReduce::ReduceByKey(temp, *bytes, keys, distinct, each, tallies, total,
                                          cuda::std::plus<>{}, int(rows));
}
}
