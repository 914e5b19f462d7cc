// Moving elements between an array that is indexed and one that is walked in step with the index.
//
// A walk visits a box in C order. At each point it has an offset into the indexed array, into the
// index and into the other array. The first of these then moves by `step` times the position that
// the index holds. Positions count from the end if they are negative. They are in range, unless the
// kernel CHECKS them.

#include "loops.cl"

typedef $ELEMENT element;
#define RANK $RANK

typedef struct { long indexed, index, other; } offsets;
typedef struct { long extent; offsets stride; } axis;
// The axes are listed innermost first.
typedef struct { axis axes[RANK]; offsets start; long size, extent, step; } walk;

HELPER long position(global const $T *index, long at, long extent) {
    const long given = index[at];
    return index[at] < 0 ? given + extent : given;
}

HELPER offsets advance(offsets at, offsets stride, long count) {
    at.indexed += count * stride.indexed;
    at.index += count * stride.index;
    at.other += count * stride.other;
    return at;
}

HELPER offsets locate(const walk *w, long point) {
    offsets at = w->start;
#if KERNEL_gather_runs || KERNEL_scatter_runs
#pragma nounroll
#else
#pragma unroll
#endif
    for (int a = 0; a < RANK; a++) {
        const long extent = w->axes[a].extent;
        // Division is dear, most of all in 64 bits on a GPU.
        long rest = 0;
        if (extent == 1) rest = point;
        else if (point >= extent) rest = point >> 32 ? point / extent : (uint)point / (uint)extent;
        at = advance(at, w->axes[a].stride, point - rest * extent);
        point = rest;
    }
    return at;
}

#if KERNEL_gather_runs || KERNEL_scatter_runs
// For a CPU: a work-item takes `per_item` consecutive points, a line at a time. A line is a row or,
// where rows are NARROW, a column of a batch of them. Each kernel has the code for one kind of line.

#define INDEX global const $T *index
#if KERNEL_gather_runs
#define ARRAYS \
    global element *restrict other, FAULT global const element *restrict indexed, INDEX
#define SOURCE(in_indexed, in_other) indexed[in_indexed]
#define TARGET(in_indexed, in_other) other[in_other]
#else
#if $IS_NUMBER
#define ARRAYS global element *restrict indexed, INDEX, const element number
#define SOURCE(in_indexed, in_other) number
#else
#define ARRAYS global element *restrict indexed, global const element *restrict other, INDEX
#define SOURCE(in_indexed, in_other) other[in_other]
#endif
#define TARGET(in_indexed, in_other) indexed[in_indexed]
#endif
#define MOVE(in_indexed, in_other) TARGET(in_indexed, in_other) = SOURCE(in_indexed, in_other)

#if $CHECKS
#define FAULT global uchar *fault,
#define CHECK(chosen) if (__builtin_expect((ulong)(chosen) >= extent, 0)) { *fault = 1; return; }
#else
#define FAULT
#define CHECK(chosen)
#endif

#define BATCH 256
// Elements of an array that is larger than caches are fetched this many points ahead.
#define AHEAD 48
#define EACH_OF_FOUR(k) _Pragma("unroll") for (int k = 0; k < 4; k++)
#define CHOSEN(i) position(index, at.index + (i) * by.index, extent)
#define PLACE(i, chosen) (at.indexed + (i) * by.indexed + (chosen) * step)

kernel __attribute__((vec_type_hint(float16))) void $NAME(ARRAYS, const walk w, long per_item) {
    const long extent = w.extent, step = $STEP;
    const long width = w.axes[0].extent, height = w.axes[1].extent;
    const offsets across = w.axes[0].stride, down = w.axes[1].stride, by = $BY;
    long point = get_global_id(0) * per_item;
    const long end = LEAST(point + per_item, w.size);
    ROLLED while (point < end) {
        const long column = point % width, row = point / width % height;
        const offsets first = locate(&w, point);
        // Whole rows up to the end of their plane, or else part of one.
        const bool whole = $NARROW || (!column && end - point >= width);
        long rows = whole ? LEAST(height - row, (end - point) / width) : 1;
        if ($NARROW) rows = LEAST(rows, BATCH);
        const long columns = whole ? width : LEAST(width - column, end - point);
        const long lines = $NARROW ? columns : rows, count = $NARROW ? rows : columns;
        point += rows * columns;
        ROLLED for (long line = 0; line < lines; line++) {
            const offsets at = advance(first, $NARROW ? across : down, line);
#if $ONE_POSITION
            const long chosen = CHOSEN(0);
            CHECK(chosen)
#if $IS_MASK
            // Not `chosen`: some libraries write true as 255, which is no position from the end.
            if (!index[at.index]) continue;
#elif KERNEL_scatter_runs
            // Where rows may repeat, several work-items take the same rows and each keeps to its
            // own band of positions. Every element then has one writer, which goes in order.
            const long band = (extent - 1) / get_global_size(1) + 1;
            if ((ulong)(chosen - get_global_id(1) * band) >= band) continue;
#endif
            for (long i = 0; i < count; i++) MOVE(PLACE(i, chosen), at.other + i * by.other);
#else
            long i = 0;
            // Loads come first, since some processors hold a load back behind a store's address.
            ROLLED for (; i + 4 <= count; i += 4) {
                long chosen[4];
                element moved[4];
                EACH_OF_FOUR(k) {
                    chosen[k] = CHOSEN(i + k);
                    CHECK(chosen[k])
                }
#if $IS_FAR
                if (i + AHEAD + 4 <= count) EACH_OF_FOUR(k) {
                    const ulong next = PLACE(i + AHEAD + k, (ulong)CHOSEN(i + AHEAD + k));
                    __builtin_prefetch((void *)((size_t)indexed + next * sizeof(element)));
                }
#endif
                EACH_OF_FOUR(k)
                    moved[k] = SOURCE(PLACE(i + k, chosen[k]), at.other + (i + k) * by.other);
                EACH_OF_FOUR(k)
                    TARGET(PLACE(i + k, chosen[k]), at.other + (i + k) * by.other) = moved[k];
            }
            ROLLED for (; i < count; i++) {
                const long chosen = CHOSEN(i);
                CHECK(chosen)
                MOVE(PLACE(i, chosen), at.other + i * by.other);
            }
#endif
        }
    }
}
#endif

#if KERNEL_gather_points
kernel void gather_points(
    global element *out, global const element *x, global const $T *index, const walk w, long unused
) {
    if (get_global_id(0) >= w.size) return;
    const offsets at = locate(&w, get_global_id(0));
    out[at.other] = x[at.indexed + position(index, at.index, w.extent) * w.step];
}
#endif

// On a GPU, repeated positions are settled beforehand in a hash table. The slot for a position
// ends up with the number of the last entry of the index that holds it, or -1. The table has
// either a slot for every position, or a power of two of them, at most half of which are used.
HELPER long first_slot(long chosen, long extent, long slots) {
    return slots == extent ? chosen : (chosen * 0x9e3779b97f4a7c15UL) >> (clz(slots) + 1);
}

#if KERNEL_claim
kernel void claim(global int *claims, global const $T *index, long count, long extent, long slots) {
    const long entry = get_global_id(0);
    if (entry >= count) return;
    const long chosen = position(index, entry, extent);
    long slot = first_slot(chosen, extent, slots);
    while (slots != extent) {
        const int holder = atomic_cmpxchg(claims + slot, -1, (int)entry);
        if (holder < 0 || position(index, holder, extent) == chosen) break;
        slot = (slot + 1) & (slots - 1);
    }
    atomic_max(claims + slot, (int)entry);
}
#endif

#if KERNEL_scatter_points
// With no `slots`, the positions are known to differ.
kernel void scatter_points(
    global element *x, global const element *values, global const $T *index,
    global const int *claims, const walk w, long slots
) {
    if (get_global_id(0) >= w.size) return;
    const offsets at = locate(&w, get_global_id(0));
    const long chosen = position(index, at.index, w.extent);
    if (slots) {
        long slot = first_slot(chosen, w.extent, slots);
        while (slots != w.extent && position(index, claims[slot], w.extent) != chosen)
            slot = (slot + 1) & (slots - 1);
        if (claims[slot] != at.index) return;
    }
    x[at.indexed + chosen * w.step] = values[at.other];
}
#endif
