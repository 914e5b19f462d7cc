// A real matrix times a vector on a CPU, several rows at once. The rows are `pitch` apart.

#include "loops.cl"

#if $BITS == 32
typedef float8 vector;
#define LANES 8
#else
typedef double4 vector;
#define LANES 4
#endif
typedef vector __attribute__((aligned(sizeof($S)))) unaligned;

#define AT(pointer) (*(global unaligned *)(pointer))
#define EACH_ROW(r) _Pragma("unroll") for (int r = 0; r < $ROWS; r++)
#define KERNEL kernel __attribute__((vec_type_hint(float16)))
#define ARGUMENTS                                                            \
    global $S *restrict out, global const $S *matrix, global const $S *x,    \
    long offset, long pitch, long rows, long columns, long span, long band

// Lanes add this many terms at a time, so that long rows stay accurate.
#define BLOCK (256 * LANES)

#if KERNEL_along_rows
// A work-item takes `span` rows, and sums the products of each with `x`.
KERNEL void along_rows(ARGUMENTS) {
#pragma OPENCL FP_CONTRACT ON
    const long first = get_global_id(0) * span, last = LEAST(first + span, rows);
    const long whole = columns - columns % LANES;
    for (long row = first; row < last; row += $ROWS) {
        global const $S *lines[$ROWS];
        vector totals[$ROWS];
        EACH_ROW(r) {
            // Beyond the end, the last row is done again.
            lines[r] = matrix + offset + LEAST(row + r, last - 1) * pitch;
            totals[r] = 0;
        }
        ROLLED for (long start = 0; start < whole; start += BLOCK) {
            vector sums[$ROWS];
            EACH_ROW(r) sums[r] = 0;
            ROLLED for (long i = start; i < LEAST(start + BLOCK, whole); i += LANES)
                EACH_ROW(r) sums[r] += AT(lines[r] + i) * AT(x + i);
            EACH_ROW(r) totals[r] += sums[r];
        }
        ROLLED for (int r = 0; r < LEAST($ROWS, last - row); r++) {
            const vector lanes = totals[r];
#if LANES == 8
            const ${S}4 four = lanes.lo + lanes.hi;
#else
            const ${S}4 four = lanes;
#endif
            $S total = (four.x + four.z) + (four.y + four.w);
            ROLLED for (long i = whole; i < columns; i++) total += lines[r][i] * x[i];
            out[row + r] = total;
        }
    }
}
#endif

#if KERNEL_down_columns
// A work-item takes `span` rows of a band of columns, and adds them up with the weights in `x`.
// Each span has a row of `out`.
KERNEL void down_columns(ARGUMENTS) {
#pragma OPENCL FP_CONTRACT ON
    const long left = get_global_id(0) * band, width = LEAST(columns - left, band);
    const long first = get_global_id(1) * span, last = LEAST(first + span, rows);
    const long whole = width - width % LANES;
    global $S *sums = out + get_global_id(1) * columns + left;
    global const $S *line = matrix + offset + first * pitch + left;
    for (long i = 0; i < width; i++) sums[i] = 0;
    long row = first;
    for (; row + $ROWS <= last; row += $ROWS, line += $ROWS * pitch) {
        $S weights[$ROWS];
        EACH_ROW(r) weights[r] = x[row + r];
        ROLLED for (long i = 0; i < whole; i += LANES) {
            vector sum = 0;
            EACH_ROW(r) sum += AT(line + r * pitch + i) * weights[r];
            AT(sums + i) += sum;
        }
        ROLLED for (long i = whole; i < width; i++) {
            $S sum = 0;
            EACH_ROW(r) sum += line[r * pitch + i] * weights[r];
            sums[i] += sum;
        }
    }
    for (; row < last; row++, line += pitch) {
        ROLLED for (long i = 0; i < whole; i += LANES) AT(sums + i) += AT(line + i) * x[row];
        ROLLED for (long i = whole; i < width; i++) sums[i] += line[i] * x[row];
    }
}
#endif
