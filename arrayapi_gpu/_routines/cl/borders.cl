// Filling the borders of a padded array from its inside, on a CPU.
//
// The array is lines along the last axis that is padded. Each position of a line is `block`
// elements. Borders are written and only the inside is read, so the order does not matter.

#include "loops.cl"

typedef $ELEMENT element;
#define RANK $RANK
#define MODE_$MODE 1

typedef struct { long before, known, extent; } axis;
// The outer axes are listed innermost first.
typedef struct { axis line, outer[RANK]; long block, lines, per_item; } padding;

// The position inside that a position repeats.
HELPER long repeated(axis a, long position) {
    long at = position - a.before;
    if ((ulong)at < a.known) return position;
#if MODE_constant
    return -1;
#elif MODE_edge
    return at < 0 ? a.before : a.before + a.known - 1;
#else
#if MODE_wrap
    const long period = a.known;
#elif MODE_symmetric
    const long period = 2 * a.known;
#else
    const long period = a.known > 1 ? 2 * a.known - 2 : 1;
#endif
    if (at < -period || at >= 2 * period) at %= period;
    at += at < 0 ? period : at < period ? 0 : -period;
    return a.before + (at < a.known ? at : period - at - (period == 2 * a.known));
#endif
}

#if MODE_constant
#define COPIED(at) value
#else
#define COPIED(at) x[at]
#endif

kernel __attribute__((vec_type_hint(float16))) void fill_borders(
    global element *x, const padding p, const element value
) {
    const long first = get_global_id(0) * p.per_item, block = p.block;
    const long last = LEAST(first + p.per_item, p.lines);
    const long width = p.line.extent * block, border = p.line.extent - p.line.known;
    long positions[RANK], rest = first;
    for (int a = 0; a < RANK; a++) {
        positions[a] = rest % p.outer[a].extent;
        rest /= p.outer[a].extent;
    }
    for (long to = first * width; to < last * width; to += width) {
        long from = 0, stride = width;
        bool is_inside = true, carries = true;
        for (int a = 0; a < RANK; a++) {
            const long source = repeated(p.outer[a], positions[a]);
            is_inside &= source == positions[a];
            from += source * stride;
            stride *= p.outer[a].extent;
            if (carries && (carries = ++positions[a] == p.outer[a].extent)) positions[a] = 0;
        }
        // The border's positions one at a time and then, in a line outside, all the others.
        ROLLED for (long n = 0; n < border + !is_inside; n++) {
            const long at = n == border ? p.line.before : n < p.line.before ? n : n + p.line.known;
            const long count = n == border ? p.line.known * block : block;
            const long target = to + at * block, source = from + repeated(p.line, at) * block;
            if (count == 1) x[target] = COPIED(source);
            else for (long i = 0; i < count; i++) x[target + i] = COPIED(source + i);
        }
    }
}
