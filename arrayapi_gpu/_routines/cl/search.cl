// Binary search. A work-item takes its queries BATCH at a time, and steps them together without
// a branch, so that on a CPU their cache misses overlap.

#define BATCH $BATCH

// Whether a query's place is beyond this entry of the table.
#if $RIGHT
#define PASSES(query, entry) (!precedes_$N(query, entry))
#else
#define PASSES(query, entry) precedes_$N(entry, query)
#endif

// The table is not empty.
__kernel void search(
    __global long *restrict places,
    __global const $T *table,
    __global const $T *queries,
    const long length,
    const long count,
    const long queries_per_item
) {
    const long first = get_global_id(0) * queries_per_item;
    const long end = min(first + queries_per_item, count);
    for (long start = first; start < end; start += BATCH) {
        $T query[BATCH];
        $INDEX low[BATCH];
        for (int k = 0; k < BATCH; k++) {
            query[k] = queries[min(start + k, end - 1)];
            low[k] = 0;
        }
        // The place is from `low` to `low + span`, both included.
        for ($INDEX span = length; span > 1; span -= span / 2) {
            const $INDEX step = span / 2;
            for (int k = 0; k < BATCH; k++)
                low[k] += step & -($INDEX)PASSES(query[k], table[low[k] + step]);
        }
        for (int k = 0; k < BATCH && start + k < end; k++)
            places[start + k] = low[k] + PASSES(query[k], table[low[k]]);
    }
}
