// Batched products C = A B, of operands with any strides.

#define BATCH_AXES 4

// Where a stack of matrices lies in its buffer, in elements. The innermost batch axis is first.
typedef struct { long offset, row, column, batch[BATCH_AXES]; } stack_t;

typedef struct {
    stack_t c, a, b;
    long batch[BATCH_AXES], rows, columns, depth;
    // C may be several partial products, `part_size` apart, each over a `span` of the depth.
    long part_size, span;
} product_t;

// Move the three pointers to matrix number `rest`, and leave the part's number in `rest`.
#define SEEK(rest)                                  \
    c += size.c.offset;                             \
    a += size.a.offset;                             \
    b += size.b.offset;                             \
    for (int axis = 0; axis < BATCH_AXES; ++axis) { \
        const uint extent = size.batch[axis];       \
        if (extent == 1) break;                     \
        const long position = rest % extent;        \
        rest /= extent;                             \
        c += position * size.c.batch[axis];         \
        a += position * size.a.batch[axis];         \
        b += position * size.b.batch[axis];         \
    }

#if KERNEL_tiled
// A work-group of DOWN x ACROSS items computes a tile of C, each item ROWS x COLUMNS of it in
// registers.
#define DOWN $DOWN
#define ACROSS $ACROSS
#define ROWS $ROWS
#define COLUMNS $COLUMNS
#define ITEMS (DOWN * ACROSS)
#define HEIGHT (DOWN * ROWS)
#define WIDTH (ACROSS * COLUMNS)
#define STEP (sizeof($T) > 8 || ROWS * COLUMNS > 16 ? 8 : 16)
// Spare columns spread a transposed copy over the memory banks, and keep rows aligned.
#define SPARE 4
// How many entries an item copies of a piece of A or B, which is STEP deep and `side` wide.
#define SHARE(side) ((STEP * side + ITEMS - 1) / ITEMS)
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < count; ++i)

// An item's entries are in runs that one load from local memory can fetch, next to its neighbour's.
HELPER int own(int entry, int entries, int item, int items) {
    const int widest = sizeof($T) < 4 ? 4 : 16 / sizeof($T);
    const int run = entries < widest ? entries : widest;
    return (entry / run * items + item) * run + entry % run;
}

// Number a piece's entries in the order in which they lie in memory: x is across it, y is down.
HELPER int2 locate(uint each, uint side, bool deep_first) {
    const uint step = STEP;
    return deep_first ? (int2)(each / step, each % step) : (int2)(each % side, each / side);
}

// Read an item's share of a piece, given its first entry and the `room` after it. Zeros pad it.
#define FETCH(share, from, side, deep_first, wide_stride, deep_stride, room) \
    UNROLLED(n, SHARE(side)) {                                               \
        const int2 at = locate(n * ITEMS, side, deep_first);                 \
        share[n] = zero;                                                     \
        if (at.x < (room).x && at.y < (room).y)                              \
            share[n] = from[at.x * wide_stride + at.y * deep_stride];        \
    }

#define FETCH_BOTH(depth)                                               \
    FETCH(a_share, a, HEIGHT, $A_DEEP_FIRST, size.a.row, size.a.column, \
          (int2)(height, depth) - in_a)                                 \
    FETCH(b_share, b, WIDTH, $B_DEEP_FIRST, size.b.column, size.b.row,  \
          (int2)(width, depth) - in_b)

#define PUT(piece, share, side, deep_first, first)                                    \
    UNROLLED(n, SHARE(side)) {                                                        \
        const int2 at = first + locate(n * ITEMS, side, deep_first);                  \
        if (STEP * side >= ITEMS || item < STEP * side) piece[at.y][at.x] = share[n]; \
    }

kernel void tiled(global $T *c, global const $T *a, global const $T *b, const product_t size) {
    local $T a_piece[STEP][HEIGHT + SPARE] __attribute__((aligned(16)));
    local $T b_piece[STEP][WIDTH + SPARE] __attribute__((aligned(16)));
    // Intel's CPU compiler mixes up x and y unless the id is narrowed before it is divided.
    const int item = get_local_id(0), x = item % ACROSS, y = item / ACROSS;
    const uint across = (size.columns + WIDTH - 1) / WIDTH;
    const uint down = (size.rows + HEIGHT - 1) / HEIGHT;
    const uint group = get_group_id(0);
    const long left = group % across * (long)WIDTH, top = group / across % down * (long)HEIGHT;
    const int height = min(size.rows - top, (long)HEIGHT);
    const int width = min(size.columns - left, (long)WIDTH);
    uint rest = group / (across * down);
    SEEK(rest)
    const long first = rest * size.span;
    const int span = min(size.span, size.depth - first);
    const int2 in_a = locate(item, HEIGHT, $A_DEEP_FIRST);
    const int2 in_b = locate(item, WIDTH, $B_DEEP_FIRST);
    a += (top + in_a.x) * size.a.row + (first + in_a.y) * size.a.column;
    b += (left + in_b.x) * size.b.column + (first + in_b.y) * size.b.row;
    c += rest * size.part_size + top * size.c.row + left;

    $T sums[ROWS][COLUMNS], a_share[SHARE(HEIGHT)], b_share[SHARE(WIDTH)];
    const $T zero = {0};
    UNROLLED(i, ROWS) UNROLLED(j, COLUMNS) sums[i][j] = zero;
    FETCH_BOTH(span)
    for (int done = 0; done < span; done += STEP) {
        barrier(CLK_LOCAL_MEM_FENCE);
        PUT(a_piece, a_share, HEIGHT, $A_DEEP_FIRST, in_a)
        PUT(b_piece, b_share, WIDTH, $B_DEEP_FIRST, in_b)
        barrier(CLK_LOCAL_MEM_FENCE);
        // The next pieces are on their way while these are multiplied.
        a += STEP * size.a.column;
        b += STEP * size.b.row;
        FETCH_BOTH(span - done - STEP)
#pragma unroll 4
        for (int deep = 0; deep < STEP; ++deep) {
            local const $T *column = a_piece[deep] + own(0, ROWS, y, DOWN);
            local const $T *row = b_piece[deep] + own(0, COLUMNS, x, ACROSS);
            UNROLLED(i, ROWS) UNROLLED(j, COLUMNS) {
                const $T from_a = column[own(i, ROWS, 0, DOWN)];
                const $T from_b = row[own(j, COLUMNS, 0, ACROSS)];
                sums[i][j] = entry_fma_$N(from_a, from_b, sums[i][j]);
            }
        }
    }
    UNROLLED(i, ROWS) UNROLLED(j, COLUMNS) {
        const int row = own(i, ROWS, y, DOWN), column = own(j, COLUMNS, x, ACROSS);
        global $T *to = c + row * size.c.row + column;
        const $T sum = sums[i][j];
        if (row < height && column < width) *to = $RESULT;
    }
}
#endif

#if KERNEL_strips
// Integers on a CPU. A work-item computes HEIGHT rows of a strip of C that is one vector wide,
// BLOCK rows at a time, from a packed piece of B that stays in the first-level cache.
#define HEIGHT $ROWS
#define BLOCK 8
#define STEP 128

kernel void strips(global $T *c, global const $T *a, global const $T *b, const product_t size) {
    const long across = (size.columns + 15) / 16, down = (size.rows + HEIGHT - 1) / HEIGHT;
    const long item = get_global_id(0);
    const long left = item % across * 16, top = item / across % down * HEIGHT;
    const long bottom = min(top + HEIGHT, size.rows);
    const int width = min(size.columns - left, 16L);
    long rest = item / (across * down);
    SEEK(rest)
    b += left * size.b.column;
    c += left;

    $W packed[STEP * 16], lanes[16];
    for (long first = 0; first < size.depth; first += STEP) {
        const int depth = min(size.depth - first, (long)STEP);
        for (int k = 0; k < depth; ++k) {
            global const $T *from = b + (first + k) * size.b.row;
            vstore16((${W}16)0, k, packed);
            for (int j = 0; j < width; ++j) packed[k * 16 + j] = from[j * size.b.column];
        }
        for (long row = top; row < bottom; row += BLOCK) {
            ${W}16 sums[BLOCK];
            global const $T *from[BLOCK];
#pragma unroll
            for (int i = 0; i < BLOCK; ++i) {
                sums[i] = 0;
                from[i] = a + min(row + i, bottom - 1) * size.a.row + first * size.a.column;
            }
            for (int k = 0; k < depth; ++k) {
                const ${W}16 from_b = vload16(k, packed);
#pragma unroll
                for (int i = 0; i < BLOCK; ++i) sums[i] += ($W)from[i][k * size.a.column] * from_b;
            }
#pragma unroll
            for (int i = 0; i < BLOCK; ++i) {
                if (row + i >= bottom) continue;
                global $T *to = c + (row + i) * size.c.row;
                vstore16(sums[i], 0, lanes);
                for (int j = 0; j < width; ++j) to[j] = lanes[j] + (first ? ($W)to[j] : 0);
            }
        }
    }
}
#endif

#if KERNEL_unions
// Booleans on a CPU: a row of C is the union of the rows of B that a row of A picks. A work-item
// takes HEIGHT rows of a strip, and leaves each as soon as it is all true.
#define HEIGHT $ROWS
#define WIDTH $COLUMNS
#define STEP 128
#define BETWEEN_TESTS 16
#define ALL_TRUE 0x0101010101010101UL

typedef union { ulong16 words; uchar at[WIDTH]; } strip_t;

kernel __attribute__((vec_type_hint(float16))) void unions(
    global uchar *c, global const uchar *a, global const uchar *b, const product_t size
) {
    const long across = (size.columns + WIDTH - 1) / WIDTH;
    const long down = (size.rows + HEIGHT - 1) / HEIGHT, item = get_global_id(0);
    const long left = item % across * WIDTH, top = item / across % down * HEIGHT;
    const int height = min(size.rows - top, (long)HEIGHT);
    const int width = min(size.columns - left, (long)WIDTH);
    long rest = item / (across * down);
    SEEK(rest)
    a += top * size.a.row;
    b += left * size.b.column;
    c += top * size.c.row + left;

    strip_t packed[STEP], sums[HEIGHT];
    // The rows that are not yet all true. Columns beyond the last count as true.
    int open[HEIGHT], count = height;
    for (int j = 0; j < WIDTH; ++j) sums[0].at[j] = j >= width;
    for (int i = 0; i < height; ++i) sums[open[i] = i].words = sums[0].words;
    for (long first = 0; first < size.depth && count; first += STEP) {
        const int depth = min(size.depth - first, (long)STEP), was_open = count;
        for (int k = 0; k < depth; ++k) {
            global const uchar *from = b + (first + k) * size.b.row;
            packed[k].words = 0;
            for (int j = 0; j < width; ++j) packed[k].at[j] = from[j * size.b.column] != 0;
        }
        count = 0;
        for (int n = 0; n < was_open; ++n) {
            const int i = open[n];
            global const uchar *picks = a + i * size.a.row + first * size.a.column;
            ulong16 sum = sums[i].words;
            bool is_full = false;
            for (int k = 0; k < depth && !is_full;) {
#pragma nounroll
                for (const int stop = min(k + BETWEEN_TESTS, depth); k < stop; ++k)
                    sum |= packed[k].words & -(ulong)(picks[k * size.a.column] != 0);
                const ulong8 eight = sum.lo & sum.hi;
                const ulong4 four = eight.lo & eight.hi;
                is_full = (four.x & four.y & four.z & four.w) == ALL_TRUE;
            }
            sums[i].words = sum;
            if (!is_full) open[count++] = i;
        }
    }
    for (int i = 0; i < height; ++i)
        for (int j = 0; j < width; ++j) c[i * size.c.row + j] = sums[i].at[j];
}
#endif
