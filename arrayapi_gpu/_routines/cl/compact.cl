// Keeping what a mask selects, and its opposite, repeating.
//
// The mask is cut into parts of `span` elements, and `counts` says how many each one selects: on
// a GPU, together with those before it.
// What is kept is an element of `x` or, with POSITIONS, its position.

#include "loops.cl"

typedef $ELEMENT element;
#define RUN $RUN

#if $POSITIONS
#define KEPT(at) (at)
#else
#define KEPT(at) x[offset + (at)]
#endif

#define ARGUMENTS                                                                      \
    global element *restrict out, global const uchar *mask, global const long *counts, \
    global const element *x, long offset, long length, long span

#if KERNEL_count_by_item
// Counting blocks in a narrow type takes more lanes at once.
kernel __attribute__((vec_type_hint(float16))) void count_by_item(
    global long *counts, global const uchar *mask, long length, long span
) {
    const long part = get_global_id(0), stop = LEAST((part + 1) * span, length);
    long count = 0;
    for (long at = part * span; at < stop;) {
        const int block = min(stop - at, 1L << 15);
        ushort found = 0;
        for (int i = 0; i < block; i++) found += mask[at + i] != 0;
        count += found;
        at += block;
    }
    counts[part] = count;
}
#endif

#if KERNEL_compact_by_item
typedef ulong2 __attribute__((aligned(1))) sixteen_bytes;

HELPER bool is_clear(global const uchar *mask) {
    const ulong2 block = *(global const sixteen_bytes *)mask;
    return !(block.x | block.y);
}

// Every element is stored, and stays only if it is selected, so there is no branch to mispredict.
// Stopping at the last selected one keeps those stores out of the next part's results.
kernel __attribute__((vec_type_hint(float16))) void compact_by_item(ARGUMENTS) {
    const long part = get_global_id(0), stop = LEAST((part + 1) * span, length);
    long next = 0, at = part * span;
    ROLLED for (long earlier = 0; earlier < part; earlier++) next += counts[earlier];
    const long end = next + counts[part];
    ROLLED for (; at + 16 <= stop && next + 16 <= end; at += 16) {
        if (is_clear(mask + at)) continue;
        const ulong2 block = *(global const sixteen_bytes *)(mask + at);
        if ((block.x & block.y) == 0x0101010101010101) {
#pragma unroll
            for (int i = 0; i < 16; i++) out[next + i] = KEPT(at + i);
            next += 16;
            continue;
        }
#pragma unroll
        for (int i = 0; i < 16; i++) {
            out[next] = KEPT(at + i);
            next += mask[at + i] != 0;
        }
    }
    ROLLED for (; at < stop && next < end; at++) {
        ROLLED while (at + 16 < stop && is_clear(mask + at)) at += 16;
        out[next] = KEPT(at);
        next += mask[at] != 0;
    }
}
#endif

#if KERNEL_compact_by_group
typedef int partial;
#define NOTHING 0
#define combine(a, b) ((a) + (b))
#include "group_scan.cl"

// A tile's selected positions are listed in local memory first, so that stores are coalesced.
kernel void compact_by_group(ARGUMENTS) {
    local partial shares[$MAX_GROUP];
    local ushort selected[$MAX_GROUP * RUN];
    const int lane = get_local_id(0), lanes = get_local_size(0);
    const long part = get_group_id(0), stop = min((part + 1) * span, length);
    long next = part ? counts[part - 1] : 0;
    for (long start = part * span; start < stop; start += lanes * RUN) {
        const int first = lane * RUN, last = min((long)first + RUN, stop - start);
        int count = 0, total;
        for (int j = first; j < last; j++) count += mask[start + j] != 0;
        int rank = group_scan(count, shares, &total);
        for (int j = first; j < last; j++)
            if (mask[start + j]) selected[rank++] = j;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = lane; j < total; j += lanes) out[next + j] = KEPT(start + selected[j]);
        next += total;
    }
}
#endif

#if KERNEL_owners
// For each of `total` results, the number of the first run that ends after it.
kernel void owners(
    global long *out, global const long *ends, long runs, long total, long per_item
) {
    const long first = get_global_id(0) * per_item, last = min(first + per_item, total);
    if (first >= last) return;
    long run = 0;
    for (long high = runs - 1; run < high;) {
        const long middle = (run + high) / 2;
        if (ends[middle] > first) high = middle;
        else run = middle + 1;
    }
    for (long at = first; at < last; run++) {
        const long end = min(ends[run], last);
        if (end - at <= 8 && at + 8 <= last) {
            // Later runs overwrite the excess, which beats a loop of unpredictable length.
            vstore8((long8)run, 0, out + at);
        } else {
            for (long i = at; i < end; i++) out[i] = run;
        }
        at = end;
    }
}
#endif
