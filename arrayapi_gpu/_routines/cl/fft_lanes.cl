// Fourier transforms on a CPU, along the middle axis of an (outer, size, inner) array. A vector
// holds an element of each of LANES lines, so that butterflies move nothing between lines.

#include "loops.cl"

#define LANES $LANES
#define INLINE static inline __attribute__((always_inline))
// Several small functions compile sooner than one large one.
#define APART static __attribute__((noinline))
#define LINE global
#define EACH_LANE(lane) _Pragma("unroll") for (int lane = 0; lane < LANES; lane++)
#define SHUFFLE __builtin_shufflevector
#define REALS(a) SHUFFLE(a, a, EACH_PAIR(REAL_TWICE))
#define IMAGINARIES(a) SHUFFLE(a, a, EACH_PAIR(IMAGINARY_TWICE))
#define REAL_TWICE(n) 2 * n, 2 * n
#define IMAGINARY_TWICE(n) 2 * n + 1, 2 * n + 1
#define SWAPPED(n) 2 * n + 1, 2 * n
#define SAME(n) 0, 1

typedef ${R}2 pair;
#if LANES == 8
typedef ${R}16 number;
#define EACH_PAIR(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#else
typedef ${R}8 number;
#define EACH_PAIR(f) f(0), f(1), f(2), f(3)
#endif
typedef number __attribute__((aligned(sizeof($R)))) unaligned;
typedef pair __attribute__((aligned(sizeof($R)))) element;

INLINE number in_every_lane(pair a) { return SHUFFLE(a, a, EACH_PAIR(SAME)); }

INLINE number conjugate(number a) { return a * in_every_lane((pair)(1, -1)); }

INLINE number times_minus_i(number a) { return conjugate(SHUFFLE(a, a, EACH_PAIR(SWAPPED))); }

INLINE number times_parts(number a, number real, number imaginary) {
#pragma OPENCL FP_CONTRACT ON
    return a * real - SHUFFLE(a, a, EACH_PAIR(SWAPPED)) * conjugate(imaginary);
}

INLINE number times(number a, pair b) { return times_parts(a, (number)(b.x), (number)(b.y)); }

#include "butterflies.cl"

// Exchanging the blocks beside the diagonal, once for each bit of LANES, transposes.
#define BOTH_PARTS(n) 2 * (n), 2 * (n) + 1
#define UPPER(n) BOTH_PARTS(n & bit ? LANES + n - bit : n)
#define LOWER(n) BOTH_PARTS(n & bit ? LANES + n : (n + bit) % LANES)
#define EXCHANGE(size) {                                           \
    enum { bit = size };                                           \
    EACH_LANE(k) if (!(k & bit)) {                                 \
        const number a = v[k], b = v[k + bit];                     \
        v[k] = SHUFFLE(a, b, EACH_PAIR(UPPER));                    \
        v[k + bit] = SHUFFLE(a, b, EACH_PAIR(LOWER));              \
    }                                                              \
}

INLINE void transpose(number *v) {
    EXCHANGE(1)
    EXCHANGE(2)
#if LANES == 8
    EXCHANGE(4)
#endif
}

typedef union { number all; pair at[LANES]; } lanes_of;

// For what does not fill a vector: `count` elements that are `step` apart.
APART void load_some(
    global number *to, global const element *from, long step, int count
) {
    *to = (number)(0);
    ROLLED
    for (int lane = 0; lane < count; lane++) ((global lanes_of *)to)->at[lane] = from[lane * step];
}

APART void store_some(
    global element *to, long step, int count, global const number *from, $R scale
) {
    ROLLED
    for (int lane = 0; lane < count; lane++)
        to[lane * step] = ((global const lanes_of *)from)->at[lane] * scale;
}

APART void load_rows(global number *line, global const element *rows, int width, int count) {
    int k = 0;
    for (; k + LANES <= width; k += LANES) {
        number v[LANES];
        EACH_LANE(lane)
            v[lane] = *(global const unaligned *)(rows + min(lane, count - 1) * width + k);
        transpose(v);
        EACH_LANE(lane) line[k + lane] = v[lane];
    }
    ROLLED for (; k < width; k++) load_some(line + k, rows + k, width, count);
}

// Where term `k` is. An inverse transform is a forward one with its terms in reverse order.
#define PLACE(k) ((k) == size ? size : places[inverse && (k) ? size - (k) : (k)])

APART void store_rows(
    global element *rows, int width, int count, global const number *line,
    global const short *places, int size, int inverse, $R scale
) {
    int k = 0;
    for (; count == LANES && k + LANES <= width; k += LANES) {
        number v[LANES];
        EACH_LANE(lane) v[lane] = line[PLACE(k + lane)] * scale;
        transpose(v);
        EACH_LANE(lane) *(global unaligned *)(rows + lane * width + k) = v[lane];
    }
    ROLLED for (; k < width; k++) store_some(rows + k, width, count, line + PLACE(k), scale);
}

#if KERNEL_along_rows
#define FETCH(address) __builtin_prefetch((void *)(address), 0, 2)
#else
#define FETCH(address)
#endif

// One stage, in place: each block of `line` becomes `radix` blocks. Meanwhile as much memory as
// the line has is fetched from `ahead`, since a transform would otherwise leave memory idle.
INLINE void split(
    global number *line, const int radix, int size, int block, global const pair *roots,
    size_t ahead
) {
#define BUTTERFLY(k)                                                                     \
    _Pragma("unroll") for (int j = 0; j < radix; j++, ahead += sizeof(number))           \
        FETCH(ahead);                                                                    \
    butterfly(first + k, radix, gap, k * blocks, size, roots)
    const int gap = block / radix, blocks = size / block;
    for (global number *first = line; first < line + size; first += block) {
        BUTTERFLY(0);
        ROLLED for (int k = 1; k < gap; k++) {
            __builtin_assume(k * blocks > 0);
            BUTTERFLY(k);
        }
    }
}

#define SPLIT(radix) case radix: split(line, radix, size, block, roots, ahead); break

// The first stage fetches the memory at `ahead`, and the second that at `later`.
INLINE void transform(
    global number *line, int size, long radices, global const pair *roots, size_t ahead,
    size_t later
) {
    for (int block = size; block > 1; block /= (int)(radices & 255), radices >>= 8) {
        switch (radices & 255) {
            SPLIT(2); SPLIT(4); SPLIT(8);
#if $MAX_PRIME > 2
            SPLIT(3); SPLIT(5);
#endif
#if $MAX_PRIME > 5
            SPLIT(7); SPLIT(11); SPLIT(13);
#endif
        }
        ahead = later;
        later = (size_t)line;
    }
}

#define KERNEL kernel __attribute__((vec_type_hint(float16)))
#define ARGUMENTS                                                                         \
    global element *restrict target, global number *restrict scratch,                     \
    global const element *restrict source, global const pair *roots,                      \
    global const short *places

#if KERNEL_along_rows
// Real numbers are transformed as half as many pairs. This turns that transform into twice
// theirs, or theirs into twice that one.
INLINE void mix_mirrored(global number *low, global number *high, pair factor) {
    const number a = *low, b = conjugate(*high), sum = a + b, turned = times(a - b, factor);
    *high = conjugate(sum - turned);
    *low = sum + turned;
}

INLINE number real_part(number a) {
    a.odd = 0;
    return a;
}

KERNEL void along_rows(
    ARGUMENTS, global const pair *factors,
    long rows, long per_item, long radices, int size, int inverse, int is_real, $R scale
) {
    global number *line = scratch + get_global_id(0) * (size + 1);
    const int from_real = is_real && !inverse, to_real = is_real && inverse;
    const long first = get_global_id(0) * per_item, last = min(first + per_item, rows);
    for (long row = first; row < last; row += LANES) {
        const int count = min(last - row, (long)LANES);
        load_rows(line, source + row * (size + to_real), size + to_real, count);
        if (to_real) {
            line[0] = real_part(line[0]);
            line[size] = real_part(line[size]);
            ROLLED for (int k = 0; 2 * k <= size; k++)
                mix_mirrored(line + k, line + size - k, factors[k] * (pair)(1, -1));
        }
        transform(line, size, radices, roots, (size_t)(source + (row + LANES) * (size + to_real)),
                  (size_t)(target + row * (size + from_real)));
        if (from_real) {
            line[size] = line[0];
            ROLLED for (int k = 0; 2 * k <= size; k++)
                mix_mirrored(line + places[k], line + (k ? places[size - k] : size), factors[k]);
        }
        store_rows(target + row * (size + from_real), size + from_real, count, line, places, size,
                   inverse, from_real ? scale / 2 : scale);
    }
}
#endif

#if KERNEL_down_columns
// A task is `tiles` vectors of neighbouring columns, since memory is slow to give less of a row.
// With `begins`, it is the first half of a longer transform: terms are multiplied by the roots
// that join them, and columns are stored as rows.
KERNEL void down_columns(
    ARGUMENTS, global const pair *table, global const number *steps,
    long outer, long inner, long per_item, long radices,
    int size, int inverse, int tiles, int begins, int fine_bits, $R scale
) {
    // An odd pitch keeps the tiles out of each other's cache sets.
    const int pitch = size | 1;
    global number *lines = scratch + get_global_id(0) * tiles * pitch;
    const long per_slab = (inner - 1) / (tiles * LANES) + 1;
    const long first = get_global_id(0) * per_item, last = min(first + per_item, outer * per_slab);
    for (long task = first; task < last; task++) {
        const long slab = task / per_slab * size * inner, column = task % per_slab * tiles * LANES;
        const int width = min(inner - column, (long)tiles * LANES);
        const int whole = width / LANES, rest = width % LANES;
        for (int k = 0; k < size; k++) {
            global const element *row = source + slab + k * inner + column;
            for (int t = 0; t < whole; t++)
                lines[t * pitch + k] = *(global const unaligned *)(row + t * LANES);
            if (rest) load_some(lines + whole * pitch + k, row + whole * LANES, 1, rest);
        }
        for (int t = 0; t * LANES < width; t++) {
            global number *line = lines + t * pitch;
            transform(line, size, radices, roots, 0, 0);
            if (!begins) continue;
            const long left = column + t * LANES;
            const $R sign = inverse ? -1 : 1;
            for (int k = 1; k < size; k++) {
                const number common = in_every_lane(root(table, fine_bits, k * left));
                const number step = steps[k];
                const number w = common + times_parts(common, REALS(step), IMAGINARIES(step));
                line[PLACE(k)] = times_parts(line[PLACE(k)], REALS(w), IMAGINARIES(w) * sign);
            }
            store_rows(target + slab + left * size, size, t < whole ? LANES : rest, line, places,
                       size, inverse, 1);
        }
        for (int k = 0; k < size && !begins; k++) {
            global element *row = target + slab + k * inner + column;
            global const number *terms = lines + PLACE(k);
            for (int t = 0; t < whole; t++)
                *(global unaligned *)(row + t * LANES) = terms[t * pitch] * scale;
            if (rest) store_some(row + whole * LANES, 1, rest, terms + whole * pitch, scale);
        }
    }
}
#endif
