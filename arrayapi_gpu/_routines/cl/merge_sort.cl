// A stable merge sort of the rows of a matrix. `sort_tiles` sorts tiles in local memory, and
// finishes rows that fit in one. For longer rows `split_runs` and `merge_runs` then double the
// length of the sorted runs. Merges are shared out by output position ("merge path"), so that
// every work-item writes ITEMS elements whatever the data.

#define ITEMS $ITEMS
#define MAX_TILE ($MAX_GROUP * ITEMS)
#define TILE ((int)get_local_size(0) * ITEMS)
#define WITH_ORDER $WITH_ORDER
#define EACH_ITEM(k) _Pragma("unroll") for (int k = 0; k < ITEMS; k++)
#define EACH_IN_TILE(i, count) for (int i = get_local_id(0); i < (count); i += get_local_size(0))

// How many of the first `outputs` elements of the merge of two runs come from the left one.
#define DEFINE_SPLIT(name, space, index)                                                        \
    HELPER index name(space const $T *runs, index left, index right, index outputs) {           \
        index low = max(outputs - right, (index)0), high = min(outputs, left);                  \
        while (low < high) {                                                                    \
            const index middle = (low + high) / 2;                                              \
            if (precedes_$N(runs[left + outputs - 1 - middle], runs[middle])) high = middle;    \
            else low = middle + 1;                                                              \
        }                                                                                       \
        return low;                                                                             \
    }
DEFINE_SPLIT(split_local, __local, int)
DEFINE_SPLIT(split_global, __global, long)

// Merge tile[start:middle] with tile[middle:end], and keep the `count` elements that belong at
// tile[first:], with the places where they are now.
HELPER void merge_items(
    __local const $T *tile, int start, int middle, int end, int first, int count,
    $T *keys, int *sources
) {
    if (count <= 0) return;
    const int taken = split_local(tile + start, middle - start, end - middle, first - start);
    int a = start + taken, b = middle + first - start - taken;
    $T left = tile[min(a, end - 1)], right = tile[min(b, end - 1)];
    EACH_ITEM(k) if (k < count) {
        const int from_right = a >= middle || (b < end && precedes_$N(right, left));
        keys[k] = from_right ? right : left;
        sources[k] = from_right ? b++ : a++;
        const $T next = tile[min(sources[k] + 1, end - 1)];
        if (from_right) right = next;
        else left = next;
    }
}

#if KERNEL_sort_tiles
// A tile is `rows_per_tile` whole rows, or one of the `tiles_per_row` pieces of a row.
__kernel void sort_tiles(
    __global $T *restrict sorted,
#if WITH_ORDER
    __global $INDEX *restrict order,
#endif
    __global const $T *restrict x,
    const long length,
    const long tiles_per_row,
    const long rows,
    const long rows_per_tile
) {
    __local $T tile[MAX_TILE];
    const long row = get_group_id(0) / tiles_per_row * rows_per_tile;
    const long column = get_group_id(0) % tiles_per_row * TILE, origin = row * length + column;
    const int span = min((long)TILE, length - column);
    const int total = span * min(rows_per_tile, rows - row);
    EACH_IN_TILE(i, total) tile[i] = x[origin + i];
    barrier(CLK_LOCAL_MEM_FENCE);

    // This work-item has `count` elements, from number `offset` of the row at tile[base].
    const int items_per_row = (span + ITEMS - 1) / ITEMS, item = get_local_id(0);
    const int base = item / items_per_row * span, offset = item % items_per_row * ITEMS;
    const int first = base + offset, count = base < total ? min(ITEMS, span - offset) : 0;
    $T keys[ITEMS];
    int sources[ITEMS];
    EACH_ITEM(k) if (k < count) {
        keys[k] = tile[first + k];
        sources[k] = offset + k;
    }
    // Exchanging only neighbours keeps ties in order.
    EACH_ITEM(pass) EACH_ITEM(k) {
        if (k % 2 == pass % 2 && k + 1 < ITEMS && k + 1 < count
            && precedes_$N(keys[k + 1], keys[k])) {
            const $T key = keys[k];
            const int source = sources[k];
            keys[k] = keys[k + 1];
            sources[k] = sources[k + 1];
            keys[k + 1] = key;
            sources[k + 1] = source;
        }
    }
    EACH_ITEM(k) if (k < count) tile[first + k] = keys[k];
#if WITH_ORDER
    __local ushort places[MAX_TILE];
    EACH_ITEM(k) if (k < count) places[first + k] = sources[k];
#endif

    for (int sharers = 2, run = ITEMS; run < span; sharers *= 2, run *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const int start = base + (offset / ITEMS & -sharers) * ITEMS;
        const int middle = min(start + run, base + span), end = min(middle + run, base + span);
        merge_items(tile, start, middle, end, first, count, keys, sources);
#if WITH_ORDER
        EACH_ITEM(k) if (k < count) sources[k] = places[sources[k]];
#endif
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_ITEM(k) if (k < count) {
            tile[first + k] = keys[k];
#if WITH_ORDER
            places[first + k] = sources[k];
#endif
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_IN_TILE(i, total) {
        sorted[origin + i] = tile[i];
#if WITH_ORDER
        order[origin + i] = column + places[i];
#endif
    }
}
#endif

// The two runs that one tile of output comes from: where they start in `x`, their lengths, and
// how many elements of their merge come before the tile.
typedef struct { long start, left, right, before; } Pair;

HELPER Pair pair_of(long number, long tile, long length, long tiles_per_row, long run) {
    const long column = number % tiles_per_row * tile, before = column % (2 * run);
    const long rest = length - (column - before), left = min(run, rest);
    const Pair pair = {
        number / tiles_per_row * length + column - before, left, min(run, rest - left), before
    };
    return pair;
}

#if KERNEL_split_runs
// A kernel of its own, since a whole work-group would otherwise wait for each search.
__kernel void split_runs(
    __global long *restrict splits,
    __global const $T *restrict x,
    const long length,
    const long tiles_per_row,
    const long run,
    const long tiles,
    const long tile
) {
    const long number = get_global_id(0);
    if (number >= tiles) return;
    const Pair pair = pair_of(number, tile, length, tiles_per_row, run);
    splits[number] = split_global(x + pair.start, pair.left, pair.right, pair.before);
}
#endif

#if KERNEL_merge_runs
__kernel void merge_runs(
    __global $T *restrict merged,
#if WITH_ORDER
    __global $INDEX *restrict merged_order,
#endif
    __global const $T *restrict x,
#if WITH_ORDER
    __global const $INDEX *restrict order,
#endif
    __global const long *restrict splits,
    const long length,
    const long tiles_per_row,
    const long run
) {
    __local $T tile[MAX_TILE];
    const long number = get_group_id(0), taken = splits[number];
    const Pair pair = pair_of(number, TILE, length, tiles_per_row, run);
    const long rest = pair.left + pair.right - pair.before, origin = pair.start + pair.before;
    const int total = min((long)TILE, rest);
    const int middle = (rest > TILE ? splits[number + 1] : pair.left) - taken;
    // Element i of the tile is x[left + i] below `middle`, and x[right + i] from there on.
    const long left = pair.start + taken, right = origin + pair.left - taken - middle;
    EACH_IN_TILE(i, total) tile[i] = x[(i < middle ? left : right) + i];
    barrier(CLK_LOCAL_MEM_FENCE);

    const int first = get_local_id(0) * ITEMS, count = min(ITEMS, total - first);
    $T keys[ITEMS];
    int sources[ITEMS];
    merge_items(tile, 0, middle, total, first, count, keys, sources);
    barrier(CLK_LOCAL_MEM_FENCE);

    // Going back through local memory lets neighbours write neighbouring elements.
    EACH_ITEM(k) if (k < count) tile[first + k] = keys[k];
#if WITH_ORDER
    __local ushort places[MAX_TILE];
    EACH_ITEM(k) if (k < count) places[first + k] = sources[k];
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_IN_TILE(i, total) {
        merged[origin + i] = tile[i];
#if WITH_ORDER
        merged_order[origin + i] = order[(places[i] < middle ? left : right) + places[i]];
#endif
    }
}
#endif
