// Batched products C = A B, of operands with any strides.

#define BATCH_AXES 4

// Where a stack of matrices lies in its buffer, in elements. The innermost batch axis is first.
typedef struct { long offset, row, column, batch[BATCH_AXES]; } stack_t;

typedef struct {
    stack_t c, a, b;
    long batch[BATCH_AXES], rows, columns, depth;
    // C may be several partial products, `part_size` apart, each over a `span` of the depth.
    long part_size, span;
    // Whether the product is taken away from what C holds.
    long subtracts;
} product_t;

// Move the three pointers to matrix number `rest`, and leave the part's number in `rest`.
#define SEEK(rest)                                        \
    c += size.c.offset;                                   \
    a += size.a.offset;                                   \
    b += size.b.offset;                                   \
    for (int axis = 0; axis < BATCH_AXES; ++axis) {       \
        const long position = rest % size.batch[axis];    \
        rest /= size.batch[axis];                         \
        c += position * size.c.batch[axis];               \
        a += position * size.a.batch[axis];               \
        b += position * size.b.batch[axis];               \
    }

#if KERNEL_tiled
// A work-group of SIDE x SIDE items computes a tile of C, each item BLOCK x BLOCK of it in
// registers. An item's entries are SIDE apart, so that neighbours touch neighbouring memory.
#define SIDE $SIDE
#define BLOCK $BLOCK
#define TILE (SIDE * BLOCK)
#define STEP (sizeof($T) > 8 ? 8 : 16)

// Copy STEP x TILE entries, padded with zeros, in the order in which they lie in memory.
HELPER void stage(local $T (*tile)[TILE + 1], global const $T *from, long wide_stride,
                  long deep_stride, long width, long depth, bool negates) {
    const bool deep_first = abs(deep_stride) < abs(wide_stride);
    for (int each = get_local_id(0); each < STEP * TILE; each += SIDE * SIDE) {
        const int wide = deep_first ? each / STEP : each % TILE;
        const int deep = deep_first ? each % STEP : each / TILE;
        $T value = {0};
        if (wide < width && deep < depth) value = from[wide * wide_stride + deep * deep_stride];
        if (negates) value = entry_negative_$N(value);
        tile[deep][wide] = value;
    }
}

#define EACH_OWN_ENTRY(i, j)                             \
    _Pragma("unroll") for (int i = 0; i < BLOCK; ++i)    \
    _Pragma("unroll") for (int j = 0; j < BLOCK; ++j)

kernel void tiled(global $T *c, global const $T *a, global const $T *b, const product_t size) {
    // The spare column spreads a transposed copy over the memory banks.
    local $T a_tile[STEP][TILE + 1], b_tile[STEP][TILE + 1];
    // Intel's CPU compiler mixes up x and y unless the id is narrowed before it is divided.
    const int item = get_local_id(0), x = item % SIDE, y = item / SIDE;
    const long across = (size.columns + TILE - 1) / TILE, down = (size.rows + TILE - 1) / TILE;
    const long group = get_group_id(0);
    const long left = group % across * TILE, top = group / across % down * TILE;
    const long height = size.rows - top, width = size.columns - left;
    long rest = group / (across * down);
    SEEK(rest)
    const long first = rest * size.span, end = min(first + size.span, size.depth);
    a += top * size.a.row;
    b += left * size.b.column;
    c += rest * size.part_size + top * size.c.row + left;

    $T sums[BLOCK][BLOCK];
    EACH_OWN_ENTRY(i, j) {
        const int row = y + i * SIDE, column = x + j * SIDE;
        $T start = {0};
        if (size.subtracts && row < height && column < width) start = c[row * size.c.row + column];
        sums[i][j] = start;
    }
    for (long k = first; k < end; k += STEP) {
        stage(a_tile, a + k * size.a.column, size.a.row, size.a.column, height, end - k,
              size.subtracts);
        stage(b_tile, b + k * size.b.row, size.b.column, size.b.row, width, end - k, false);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int deep = 0; deep < STEP; ++deep) {
            EACH_OWN_ENTRY(i, j) {
                const $T from_a = a_tile[deep][y + i * SIDE], from_b = b_tile[deep][x + j * SIDE];
                sums[i][j] = entry_fma_$N(from_a, from_b, sums[i][j]);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    EACH_OWN_ENTRY(i, j) {
        const int row = y + i * SIDE, column = x + j * SIDE;
        if (row < height && column < width) c[row * size.c.row + column] = sums[i][j];
    }
}
#endif

#if KERNEL_strips
// Integers on a CPU. A work-item computes HEIGHT rows of a strip of C that is one vector wide,
// BLOCK rows at a time, from a packed piece of B that stays in the first-level cache.
#define HEIGHT $HEIGHT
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
