// Moving elements between an array that is indexed and one that is walked in step with the index.
//
// A walk visits a box in C order. At each point it has an offset into the indexed array, into the
// index and into the other array. The first of these then moves by `step` times the position that
// the index holds. Positions are in range, and count from the end if they are negative.

typedef $ELEMENT element;
#define RANK $RANK

typedef struct { long indexed, index, other; } offsets;
typedef struct { long extent; offsets stride; } axis;
// The axes are listed innermost first.
typedef struct { axis axes[RANK]; offsets start; long size, extent, step; } walk;

HELPER long position(global const $T *index, long at, long extent) {
    const long given = index[at];
    return given < 0 ? given + extent : given;
}

HELPER offsets advance(offsets at, offsets stride, long count) {
    at.indexed += count * stride.indexed;
    at.index += count * stride.index;
    at.other += count * stride.other;
    return at;
}

HELPER offsets locate(const walk *w, long point) {
    offsets at = w->start;
#pragma unroll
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
// For a CPU: a work-item takes `per_item` consecutive points, a row at a time.

#if KERNEL_gather_runs
#define ARRAYS global element *restrict other, global const element *restrict indexed
#define SOURCE(in_indexed, in_other) indexed[in_indexed]
#define TARGET(in_indexed, in_other) other[in_other]
#define POINTERS other, indexed
#define WRITES false
#else
#define ARRAYS global element *restrict indexed, global const element *restrict other
#define SOURCE(in_indexed, in_other) other[in_other]
#define TARGET(in_indexed, in_other) indexed[in_indexed]
#define POINTERS indexed, other
#define WRITES true
#endif
#define MOVE(in_indexed, in_other) TARGET(in_indexed, in_other) = SOURCE(in_indexed, in_other)
#define BATCH 256
// Elements of an array that is larger than caches are fetched this many points ahead.
#define AHEAD 48
#define CACHED_BYTES (1 << 24)

#define EACH_OF_FOUR(k) _Pragma("unroll") for (int k = 0; k < 4; k++)
#define PLACE(i) \
    (at.indexed + (i) * by.indexed + position(index, at.index + (i) * by.index, extent) * step)

HELPER __attribute__((always_inline)) void move_points(
    ARRAYS, global const $T *index, long extent, long step, offsets at, offsets by, long count
) {
    const bool is_far = extent * abs(step) * sizeof(element) > CACHED_BYTES;
    long i = 0;
    // Loads come before stores, since some processors hold a load back behind a store's address.
    for (; i + 4 <= count; i += 4) {
        long places[4];
        element moved[4];
        EACH_OF_FOUR(k) places[k] = PLACE(i + k);
        if (is_far && i + AHEAD + 4 <= count)
            EACH_OF_FOUR(k) __builtin_prefetch((void *)(size_t)(indexed + PLACE(i + AHEAD + k)));
        EACH_OF_FOUR(k) moved[k] = SOURCE(places[k], at.other + (i + k) * by.other);
        EACH_OF_FOUR(k) TARGET(places[k], at.other + (i + k) * by.other) = moved[k];
    }
    for (; i < count; i++) MOVE(PLACE(i), at.other + i * by.other);
}

// Where whole rows may repeat, several work-items take the same rows and each keeps to its own
// band of positions. Every element then has one writer, which goes through the index in order.
HELPER __attribute__((always_inline)) void move_row(
    ARRAYS, global const $T *index, const walk *w, offsets at, offsets by, long count, long low,
    ulong band
) {
    const long extent = w->extent, step = w->step;
    if (by.index == 0) {
        const long chosen = position(index, at.index, extent), row = at.indexed + chosen * step;
        if (WRITES && (ulong)(chosen - low) >= band) return;
        if (by.indexed == 1 && by.other == 1)
            for (long i = 0; i < count; i++) MOVE(row + i, at.other + i);
        else if (WRITES && by.indexed == 1 && by.other == 0)
            for (long i = 0; i < count; i++) MOVE(row + i, at.other);
        else
            for (long i = 0; i < count; i++) MOVE(row + i * by.indexed, at.other + i * by.other);
    } else if (by.indexed == 0 && by.index == 1 && by.other == 1 && step == 1) {
        move_points(POINTERS, index, extent, 1, at, (offsets){0, 1, 1}, count);
    } else if (WRITES && by.indexed == 0 && by.index == 1 && by.other == 0) {
        move_points(POINTERS, index, extent, step, at, (offsets){0, 1, 0}, count);
    } else {
        move_points(POINTERS, index, extent, step, at, by, count);
    }
}

kernel __attribute__((vec_type_hint(float16))) void $NAME(
    ARRAYS, global const $T *index, const walk w, long per_item
) {
    const long band = (w.extent - 1) / get_global_size(1) + 1, low = get_global_id(1) * band;
    const long width = w.axes[0].extent, height = w.axes[1].extent;
    long point = get_global_id(0) * per_item;
    const long end = min(point + per_item, w.size);
    long column = point % width, row = point / width % height;
    const offsets across = w.axes[0].stride, down = w.axes[1].stride;
    // If the index is the same along either axis, writes to one element keep their order.
    const bool narrow = width < $NARROW && height > width && !(across.index && down.index);
    for (; point < end; row = 0) {
        offsets at = locate(&w, point);
        while (row < height && point < end) {
            // A batch of narrow rows is moved a column at a time.
            const bool batched = narrow && !column && end - point >= width;
            const long most = min(height - row, (long)BATCH);
            const long rows = batched ? min(most, (end - point) / width) : 1;
            const long count = min(width - column, end - point);
            for (long line = 0; line < (batched ? width : 1); line++) {
                move_row(POINTERS, index, &w, advance(at, across, line), batched ? down : across,
                         batched ? rows : count, low, band);
            }
            at = advance(advance(at, across, -column), down, rows);
            point += rows * count;
            row += rows;
            column = 0;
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
