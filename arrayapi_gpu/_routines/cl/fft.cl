// Fourier transforms along the middle axis of an (outer, length, inner) array.

typedef ${R}2 pair;
typedef pair number;

#define INLINE static inline __attribute__((always_inline))
#define LINE local

INLINE number times(number a, number b) {
    return (number)(fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x));
}

INLINE number times_minus_i(number a) { return (number)(a.y, -a.x); }

INLINE number conjugate_if(int test, number a) { return (number)(a.x, test ? -a.y : a.y); }

#include "butterflies.cl"

#if KERNEL_chirp
// Bluestein's weights, and the cyclic filter that is their conjugate.
kernel void chirp(global number *weights, global number *filter, global const number *table,
                  long length, long padded, int fine_bits, int inverse) {
    const long at = get_global_id(0), k = min(at, padded - at), order = 2 * length;
    if (at >= padded) return;
    number weight = (number)(0);
    if (k < length) {
        // In two parts, because k * k can overflow.
        const long square = (((k * (k >> 20) % order) << 20) + k * (k & 0xfffff)) % order;
        weight = conjugate_if(inverse, root(table, fine_bits, square));
    }
    if (at < length) weights[at] = weight;
    filter[at] = conjugate_if(1, weight);
}
#endif

#if KERNEL_stockham
enum { COMPLEX, REAL, HERMITIAN };

// One stage, in place: each block of `line` becomes `radix` blocks.
INLINE void split(local number *line, const int radix, int size, int block, int lane, int lanes,
                  global const number *roots) {
    const int gap = block / radix, blocks = size / block;
    for (int task = lane; task < size / radix; task += lanes) {
        const int which = task / gap, k = task - which * gap;
        butterfly(line + which * block + k, radix, gap, k * blocks, size, roots);
    }
}

// A work-item's share of the group's lines: every `lanes`th element of one, from `lane` on.
typedef struct { int slot, lane; long outer, j, inner; } share;

// Neighbouring work-items take neighbouring memory, which is along a line or across lines.
INLINE share share_of(int along, int lanes, long per_row, long inner) {
    const int item = get_local_id(0), slots = get_local_size(0) / lanes;
    share own;
    own.slot = along ? item / lanes : item % slots;
    own.lane = along ? item % lanes : item / slots;
    const long line = (long)get_group_id(0) * slots + own.slot, rest = line / inner;
    own.inner = line - rest * inner;
    own.outer = rest / per_row;
    own.j = rest - own.outer * per_row;
    return own;
}

// Element `at` of a sequence of which `extent` are stored, and the rest are zero or mirrored.
INLINE number fetch(global const $R *source, int form, long start, long inner, long extent,
                    long length, long at) {
    const int mirrored = form == HERMITIAN && 2 * at > length;
    const long stored = mirrored ? length - at : at, index = start + stored * inner;
    if (stored >= extent) return (number)(0);
    if (form == REAL) return (number)(source[index], 0);
    const number value = ((global const number *)source)[index];
    if (form == HERMITIAN && (at == 0 || 2 * at == length)) return (number)(value.x, 0);
    return conjugate_if(mirrored, value);
}

#define SPLIT(radix) case radix: split(line, radix, size, block, in.lane, lanes, roots); break

// One pass of Stockham's algorithm, which joins `size` transforms of length `done` into one.
// The pass's own transforms of length `size`, its lines, run in local memory.
kernel void stockham(
    global $R *target, global const $R *source,
    global const number *source_weights, global const number *target_weights,
    global const number *roots, global const short *places, global const number *table,
    long outer, long length, long inner, long done, long radices,
    long source_extent, long source_period, long target_extent,
    int source_form, int target_form, int weigh_source, int weigh_target,
    int size, int lanes, int fine_bits, int inverse, $R scale
) {
    local number tile[$TILE];
    // An odd pitch spreads the lines over the memory banks.
    const int pitch = size | 1;
    const long per_row = length / size;

    const share in = share_of(per_row * inner == 1, lanes, per_row, inner);
    local number *line = tile + in.slot * pitch;
    if (in.outer < outer) {
        const long start = in.outer * source_extent * inner + in.inner;
        const long turn = in.j % done * (per_row / done);
        for (int r = in.lane; r < size; r += lanes) {
            const long at = in.j + r * per_row;
            number value = (number)(0);
            if (at < source_period) {
                value = fetch(source, source_form, start, inner, source_extent, source_period, at);
                if (weigh_source) value = times(value, source_weights[at]);
            }
            value = conjugate_if(inverse, value);
            line[r] = turn * r ? times(value, root(table, fine_bits, turn * r)) : value;
        }
    }

    // `radices` holds a byte for each stage. Oclgrind misreads a switch on fewer bits.
    for (int block = size; block > 1; block /= (int)(radices & 255), radices >>= 8) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (in.outer < outer) switch (radices & 255) {
            SPLIT(2); SPLIT(3); SPLIT(4); SPLIT(5); SPLIT(7); SPLIT(8); SPLIT(11); SPLIT(13);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const share out = share_of(done * inner == 1, lanes, per_row, inner);
    if (out.outer < outer) {
        const long start = out.outer * target_extent * inner + out.inner, k = out.j % done;
        for (int r = out.lane; r < size; r += lanes) {
            const long at = (out.j - k) * size + k + r * done;
            if (at >= target_extent) break;
            number value = conjugate_if(inverse, tile[out.slot * pitch + places[r]]) * scale;
            if (weigh_target) value = times(value, target_weights[at]);
            if (target_form == REAL) target[start + at * inner] = value.x;
            else ((global number *)target)[start + at * inner] = value;
        }
    }
}
#endif
