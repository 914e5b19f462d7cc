// Element k of a full convolution is the sum of signal[k - j] * taps[j], where both exist.

#define TILE $TILE
#define KIND_$KIND 1
// Terms go into a fresh partial sum this often, which keeps rounding errors small.
#define BLOCK 256

HELPER $T plus($T a, $T b) { return $ADD; }
#if KIND_b
// Any byte but 0 is true.
HELPER $T times($T a, $T b) { return (a != 0) & (b != 0); }
#else
HELPER $T times($T a, $T b) { return $MULTIPLY; }
#endif

HELPER $T add_terms(
    $T total, global const $T *signal, global const $T *taps, long k, long first, long end
) {
    for (long j = first; j < end;) {
        $T block = times(signal[k - j], taps[j]);
        const long stop = min(j + BLOCK, end);
        for (j++; j < stop; j++) block = plus(block, times(signal[k - j], taps[j]));
        total = plus(total, block);
    }
    return total;
}

#if TILE > 1
#if KIND_f
typedef $S number;
typedef ${S}16 lanes;
#else
// Only unsigned integers are sure to wrap.
typedef $U number;
typedef ${U}16 lanes;
#endif
#if KIND_b
#define PLUS |
#define TIMES(terms, tap) (as_uchar16(terms != (number)0) & (number)(tap != 0))
#else
#define PLUS +
#define TIMES(terms, tap) (terms * (number)tap)
#endif

// Sums the terms from `first` to `end` for a whole tile of elements, all of which have them.
HELPER void sum_tile(
    global $T *out, global const $T *signal, global const $T *taps, long k, long first, long end
) {
    lanes totals[TILE / 16] = {0};
    for (long j = first; j < end;) {
        lanes blocks[TILE / 16] = {0};
        for (const long stop = min(j + BLOCK, end); j < stop; j++) {
            global const number *terms = (global const number *)signal + k - j;
#pragma unroll
            for (int v = 0; v < TILE / 16; v++)
                blocks[v] = blocks[v] PLUS TIMES(vload16(v, terms), taps[j]);
        }
#pragma unroll
        for (int v = 0; v < TILE / 16; v++) totals[v] = totals[v] PLUS blocks[v];
    }
#pragma unroll
    for (int v = 0; v < TILE / 16; v++) vstore16(totals[v], v, (global number *)out);
}
#endif

kernel __attribute__((vec_type_hint(float16))) void convolve(
    global $T *restrict out, global const $T *signal, global const $T *taps,
    long length, long width, long skipped, long count, long per_item
) {
    const $T zero = {0};
    const long start = get_global_id(0) * per_item, stop = min(start + per_item, count);
    for (long at = start; at < stop; at += TILE) {
        // The taps that every element of the tile has a term for.
        const long shared_first = max(at + skipped + TILE - length, 0L);
        const long shared_end = min(at + skipped + 1, width);
        const bool tiled = TILE > 1 && at + TILE <= stop && shared_first < shared_end;
#if TILE > 1
        if (tiled) sum_tile(out + at, signal, taps, at + skipped, shared_first, shared_end);
        if (tiled && shared_end - shared_first == width) continue;
#endif
        for (long i = at; i < min(at + TILE, stop); i++) {
            const long k = i + skipped, first = max(k + 1 - length, 0L), end = min(k + 1, width);
            if (tiled) {
                const $T so_far = add_terms(out[i], signal, taps, k, first, shared_first);
                out[i] = add_terms(so_far, signal, taps, k, shared_end, end);
            } else {
                out[i] = add_terms(zero, signal, taps, k, first, end);
            }
        }
    }
}
