// A CPU's stable sort of rows of integers that lie in `bins` values from `low` on. A task is one
// of the `parts` of a row, and has its own row of `counts`.

#define KERNEL kernel __attribute__((vec_type_hint(float16)))
#define SIZES long rows, long length, long parts, long span, long bins, long low, long per_item
#define BIN(value) ((ulong)($IS_BOOL ? (value) != 0 : (value)) - (ulong)low)

#define FOR_EACH_TASK(task)                                                        \
    const long first = get_global_id(0) * per_item;                                \
    for (long task = first; task < min(first + per_item, rows * parts); task++)

#if KERNEL_count
KERNEL void count(global long *restrict counts, global const $T *restrict x, SIZES) {
    FOR_EACH_TASK(task) {
        global long *mine = counts + task * bins;
        global const $T *row = x + task / parts * length;
        const long start = task % parts * span, end = min(start + span, length);
        for (long bin = 0; bin < bins; bin++) mine[bin] = 0;
        for (long at = start; at < end; at++) mine[BIN(row[at])]++;
    }
}
#endif

#if KERNEL_place_values || KERNEL_place_positions
#if KERNEL_place_values
KERNEL void place_values(global $T *restrict out, global const long *restrict counts, SIZES) {
#else
KERNEL void place_positions(
    global long *restrict out, global long *restrict cursors, global const long *restrict counts,
    global const $T *restrict x, SIZES
) {
    cursors += get_global_id(0) * bins;
#endif
    FOR_EACH_TASK(task) {
        const long row = task / parts, part = task % parts;
        global const long *of_row = counts + row * parts * bins;
        long next = row * length;
        for (long bin = 0; bin < bins; bin++) {
            long place = next;
            for (long other = 0; other < parts; other++) {
                if (other == part) place = next;
                next += of_row[other * bins + bin];
            }
#if KERNEL_place_values
            const long end = place + of_row[part * bins + bin];
            for (; place < end; place++) out[place] = ($T)((ulong)low + bin);
        }
#else
            cursors[bin] = place;
        }
        const long start = part * span, end = min(start + span, length);
        for (long at = start; at < end; at++) out[cursors[BIN(x[row * length + at])]++] = at;
#endif
    }
}
#endif
