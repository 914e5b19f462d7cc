// Running sums and products along the middle axis of an (outer, length, inner) array.
//
// A line may be cut into parts of `span` elements. A `totals` kernel then folds each part, and a
// `scan` kernel starts each from the totals of those before it. The result's lines begin with
// `lead` (0 or 1) copies of the initial value.

#include "loops.cl"

#define KIND_$KIND 1
#define FOLD_$FOLD 1
#define PARTIAL_$PARTIAL 1
#define RUN $RUN

#if KIND_c
typedef ${S}2 value;
typedef int2 exponents;
#define ONE (value)(1, 0)
#else
typedef $S value;
typedef int exponents;
#define ONE (value)1
#endif

#if $FROM_BOOL
#define LOAD(at) (value)(x[at] != 0)
#else
#define LOAD(at) (value)x[at]
#endif
typedef $SOURCE source;

#if FOLD_sum
#define INITIAL (value)0
// Adding a negative zero changes nothing, not even a zero's sign.
#define IDENTITY (-INITIAL)
#else
#define INITIAL ONE
#define IDENTITY ONE
#endif

HELPER value apply(value a, value b) {
#if !KIND_c
    return $APPLY;
#elif FOLD_sum
    return a + b;
#else
    return (value)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
#endif
}

// A `partial` is the fold of some elements. Where floats are not folded strictly in order it
// holds more than a value does, so that the change of order does no harm.
#if PARTIAL_plain
typedef value partial;
#define NOTHING IDENTITY
#define lift(a) (a)
#define lower(a) (a)
#define combine apply

#elif PARTIAL_compensated
// A sum, and what rounding has taken from it.
typedef struct { value sum, error; } partial;
#define NOTHING lift(IDENTITY)
#define lower(a) (a).sum

HELPER partial lift(value a) {
    const partial exact = {a, (value)0};
    return exact;
}

HELPER partial combine(partial a, partial b) {
    const value sum = a.sum + b.sum, from_b = sum - a.sum;
    const value lost = (a.sum - (sum - from_b)) + (b.sum - from_b) + (a.error + b.error);
    const value error = IS_FINITE(lost) ? lost : (value)0;
    const value best = error == (value)0 ? sum : sum + error;
    const partial result = {best, error - (best - sum)};
    return result;
}

#else
// A product as `fraction * 2**exponent`. Otherwise a part could overflow by itself, and give NaN
// when it meets an earlier zero.
typedef struct { value fraction; long exponent; } partial;
// Marked, because multiplying a complex infinity by 1 changes it.
#define NOTHING no_factors()

HELPER partial no_factors(void) {
    const partial none = {ONE, LONG_MIN};
    return none;
}

HELPER partial lift(value a) {
#if KIND_c
    const $R size = fmax(fabs(a.x), fabs(a.y));
#else
    const $R size = fabs(a);
#endif
    const int exponent = size > 0 && IS_FINITE(size) ? ilogb(size) : 0;
    const partial scaled = {ldexp(a, (exponents)(-exponent)), exponent};
    return scaled;
}

HELPER value lower(partial a) {
    return ldexp(a.fraction, (exponents)((int)clamp(a.exponent, -4096L, 4096L)));
}

HELPER partial combine(partial a, partial b) {
    if (a.exponent == LONG_MIN) return b;
    if (b.exponent == LONG_MIN) return a;
    partial product = lift(apply(a.fraction, b.fraction));
    product.exponent += a.exponent + b.exponent;
    return product;
}
#endif

#if $CPU
// Stops Intel's compiler from vectorizing across work-items.
#define KERNEL kernel __attribute__((vec_type_hint(float16)))
// Other lines go to `scan_across`, and knowing that lets loops use vectors.
#define INNER 1
#else
#define KERNEL kernel
#define INNER inner
#endif

#define SIZES long outer, long length, long inner, long parts, long span, long lead, long per_item

// Tasks are numbered in (outer, parts, inner) order, and so are their totals.
typedef struct { long part, count, from, to, first_total; } task;

HELPER task find_task(long number, long length, long inner, long parts, long span, long lead) {
    const long row = inner == 1 ? number : number / inner, column = number - row * inner;
    const long slab = parts == 1 ? row : row / parts, part = row - slab * parts;
    const long from = (slab * length + part * span) * inner + column;
    const task found = {
        part,
        min(span, length - part * span),
        from,
        from + (slab + 1) * lead * inner,
        number - part * inner,
    };
    return found;
}

#define FOR_EACH_TASK(number)                                              \
    const long first = get_global_id(0) * per_item;                        \
    const long last = min(first + per_item, outer * parts * inner);        \
    ROLLED for (long number = first; number < last; number++)

#if KERNEL_totals_by_item
KERNEL void totals_by_item(global partial *totals, global const source *x, SIZES) {
    FOR_EACH_TASK(number) {
        const task t = find_task(number, length, INNER, parts, span, lead);
        partial total = NOTHING;
        for (long j = 0; j < t.count; j++) total = combine(total, lift(LOAD(t.from + j * INNER)));
        totals[number] = total;
    }
}
#endif

#if KERNEL_scan_by_item
KERNEL void scan_by_item(
    global value *restrict out, global const source *x, global const partial *totals, SIZES
) {
    FOR_EACH_TASK(number) {
        const task t = find_task(number, length, INNER, parts, span, lead);
        if (lead && t.part == 0) out[t.to - INNER] = INITIAL;
        partial running = lift(LOAD(t.from));
        ROLLED for (long part = 0; part < t.part; part++)
            running = combine(totals[t.first_total + part * INNER], running);
        out[t.to] = lower(running);
        for (long j = 1; j < t.count; j++) {
            running = combine(running, lift(LOAD(t.from + j * INNER)));
            out[t.to + j * INNER] = lower(running);
        }
    }
}
#endif

#if KERNEL_scan_across
// For a CPU: a task is `span` neighbouring lines, which advance together in vectors.
KERNEL void scan_across(global value *restrict out, global const source *x, SIZES) {
    const long first = get_global_id(0) * per_item, last = min(first + per_item, outer * parts);
    for (long number = first; number < last; number++) {
        const long slab = parts == 1 ? number : number / parts;
        const long column = (number - slab * parts) * span, width = min(span, inner - column);
        long from = slab * length * inner + column;
        global value *row = out + from + (slab + 1) * lead * inner;
        if (lead) for (long i = 0; i < width; i++) row[i - inner] = INITIAL;
        for (long i = 0; i < width; i++) row[i] = LOAD(from + i);
        for (long j = 1; j < length; j++) {
            global const value *above = row;
            from += inner;
            row += inner;
            for (long i = 0; i < width; i++) row[i] = apply(above[i], LOAD(from + i));
        }
    }
}
#endif

#if KERNEL_totals_by_group || KERNEL_scan_by_group
#include "group_scan.cl"
#endif

#if KERNEL_totals_by_group
kernel void totals_by_group(global partial *totals, global const source *x, SIZES) {
    local partial shares[$MAX_GROUP];
    const task t = find_task(get_group_id(0), length, inner, parts, span, lead);
    partial share = NOTHING, total;
    for (long j = get_local_id(0); j < t.count; j += get_local_size(0))
        share = combine(share, lift(LOAD(t.from + j * inner)));
    group_scan(share, shares, &total);
    if (get_local_id(0) == 0) totals[get_group_id(0)] = total;
}
#endif

#if KERNEL_scan_by_group
// Tiles pass through local memory, so that each work-item can scan RUN consecutive elements
// while neighbours still load and store neighbouring ones.
kernel void scan_by_group(
    global value *out, global const source *x, global const partial *totals, SIZES
) {
    local partial shares[$MAX_GROUP];
    local value tile[$MAX_GROUP * RUN];
    const int lane = get_local_id(0), lanes = get_local_size(0);
    const task t = find_task(get_group_id(0), length, inner, parts, span, lead);
    if (lead && t.part == 0 && lane == 0) out[t.to - inner] = INITIAL;

    partial share = NOTHING, carry, total;
    for (long part = lane; part < t.part; part += lanes)
        share = combine(share, totals[t.first_total + part * inner]);
    group_scan(share, shares, &carry);

    for (long start = 0; start < t.count; start += lanes * RUN) {
        const int filled = min((long)lanes * RUN, t.count - start);
        const int first = lane * RUN, last = min(first + RUN, filled);
        for (int j = lane; j < filled; j += lanes) tile[j] = LOAD(t.from + (start + j) * inner);
        barrier(CLK_LOCAL_MEM_FENCE);
        share = NOTHING;
        for (int j = first; j < last; j++) share = combine(share, lift(tile[j]));
        partial running = combine(carry, group_scan(share, shares, &total));
        for (int j = first; j < last; j++) {
            running = combine(running, lift(tile[j]));
            tile[j] = lower(running);
        }
        carry = combine(carry, total);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = lane; j < filled; j += lanes) out[t.to + (start + j) * inner] = tile[j];
    }
}
#endif
