// Sums of weights by label.

#if KERNEL_tally
// Each work-item adds its share of the labels into a row of bins that is its own.
kernel __attribute__((vec_type_hint(float16))) void tally(
    global $T *restrict tallies, global const $LABEL *labels, global const $T *weights,
    long count, long rows, long bins, long share, long row_step, long step
) {
    const long row = get_global_id(0);
    if (row >= rows) return;
    global $T *mine = tallies + row * bins;
    const long first = row * row_step, end = min(first + share * step, count);
    for (long at = first; at < end; at += step) mine[labels[at]] += $WEIGHT;
}
#endif

#if KERNEL_sum_runs
// Terms go into a fresh partial sum this often, which keeps rounding errors small.
#define BLOCK 1024

kernel void sum_runs(
    global $T *sums, global const $T *weights, global const long *edges, long bins
) {
    const long bin = get_global_id(0);
    if (bin >= bins) return;
    $T total = 0;
    for (long at = edges[bin], end = edges[bin + 1]; at < end;) {
        $T block = 0;
        for (const long stop = min(at + BLOCK, end); at < stop; at++) block += weights[at];
        total += block;
    }
    sums[bin] = total;
}
#endif
