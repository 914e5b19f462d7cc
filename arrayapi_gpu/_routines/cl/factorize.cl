// The steps of blocked LU and Cholesky factorizations, in place on stacks of C-ordered matrices.
// Each works on the panel, or diagonal block, of the indices from `first` up to `end`.

typedef struct {
    // A task is a matrix or, in a substitution, one column of a matrix.
    long tasks;
    // On a GPU a `team` of work-items shares a task. On a CPU each item has a `share` of tasks.
    long team, share;
    long order, first, end;
    // The right-hand sides are the columns from `left` on, of matrices with this many `columns`.
    long left, columns;
    long options;
} step_t;

#if $ON_CPU
#define MAX_GROUP 1
#define TEAM 1
#define SYNC()
#define EACH_TASK(task)                                                                      \
    for (long task = get_global_id(0) * size.share, stop = min(task + size.share, size.tasks); \
         task < stop; ++task)
#else
#define MAX_GROUP 256
#define TEAM ((int)size.team)
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
// Items beyond the last task must reach the barriers too.
#define EACH_TASK(task) const long task = get_global_id(0) / TEAM;
#endif

// A team is a grid of items, no wider than the panel needs.
#define JOIN_TEAM()                                                                  \
    const int first = size.first, end = size.end;                                    \
    const int item = get_local_id(0), lane = item % TEAM;                            \
    int across = 1;                                                                  \
    while (across < min(TEAM, end - first)) across *= 2;                             \
    const int down = TEAM / across, x = lane % across, y = lane / across

#define AT(row, column) a[(task * size.order + (row)) * size.order + (column)]
#define RIGHT(row) b[(task * size.order + (row)) * size.columns + column]
#define LESS_PRODUCT(value, p, q) entry_fma_$N(entry_negative_$N(p), q, value)

#if KERNEL_eliminate
// Factor a panel with partial pivoting. Rows are exchanged within the panel only.
kernel void eliminate(global $T *a, global int *pivots, global int *failed, const step_t size) {
    local $R sizes[MAX_GROUP];
    local int rows[MAX_GROUP];
    JOIN_TEAM();
    EACH_TASK(task) {
        const bool live = task < size.tasks;
        const int bottom = live ? size.order : 0, right = live ? end : 0;
        for (int j = first; j < end; ++j) {
            $R largest = -1;
            int chosen = j;
            for (int i = j + lane; i < bottom; i += TEAM) {
                // A NaN must spread, and not leave the column looking like zeros.
                const $R found = entry_size_$N(AT(i, j)), rank = found != found ? INFINITY : found;
                chosen = rank > largest ? i : chosen;
                largest = rank > largest ? rank : largest;
            }
#if !$ON_CPU
            sizes[item] = largest;
            rows[item] = chosen;
            SYNC();
            for (int gap = TEAM / 2; gap > 0; gap /= 2) {
                const int other = lane < gap ? item + gap : item;
                if (sizes[other] > sizes[item]
                    || (sizes[other] == sizes[item] && rows[other] < rows[item])) {
                    sizes[item] = sizes[other];
                    rows[item] = rows[other];
                }
                SYNC();
            }
            largest = sizes[item - lane];
            chosen = rows[item - lane];
#endif
            if (live && lane == 0) {
                pivots[task * size.order + j] = chosen;
                if (largest == 0) atomic_or(failed, 1);
            }
            for (int k = first + lane; k < right; k += TEAM) {
                const $T held = AT(j, k);
                AT(j, k) = AT(chosen, k);
                AT(chosen, k) = held;
            }
            SYNC();
            for (int i = j + 1 + lane; i < bottom && largest != 0; i += TEAM)
                AT(i, j) = entry_divide_$N(AT(i, j), AT(j, j));
            SYNC();
            for (int i = j + 1 + y; i < bottom; i += down)
                for (int k = j + 1 + x; k < end; k += across)
                    AT(i, k) = LESS_PRODUCT(AT(i, k), AT(i, j), AT(j, k));
            SYNC();
        }
    }
}
#endif

#if KERNEL_substitute
#define FORWARD 1
#define BACKWARD 2

// Going forward, exchange rows and solve with the block's L. Going backward, solve with its U.
kernel void substitute(global $T *b, global const $T *a, global const int *pivots,
                       const step_t size) {
    const int first = size.first, end = size.end;
    const long width = size.columns - size.left;
    EACH_TASK(each) if (each < size.tasks) {
        const long task = each / width, column = size.left + each % width;
        for (int i = first; i < end && (size.options & FORWARD); ++i) {
            const int chosen = pivots[task * size.order + i];
            $T value = RIGHT(chosen);
            RIGHT(chosen) = RIGHT(i);
            for (int j = first; j < i; ++j) value = LESS_PRODUCT(value, AT(i, j), RIGHT(j));
            RIGHT(i) = value;
        }
        for (int i = end - 1; i >= first && (size.options & BACKWARD); --i) {
            $T value = RIGHT(i);
            for (int j = i + 1; j < end; ++j) value = LESS_PRODUCT(value, AT(i, j), RIGHT(j));
            RIGHT(i) = entry_divide_$N(value, AT(i, i));
        }
    }
}
#endif

#if KERNEL_determinant
// Multiply up U's diagonal, with the exponent kept apart so that only the result can overflow.
// With `options` the outputs are the sign and the logarithm, and otherwise the first is the value.
kernel void determinant(global $T *values, global $R *logarithms, global const $T *a,
                        global const int *pivots, const step_t size) {
    const $T zero = entry_of_$N(0);
    EACH_TASK(task) if (task < size.tasks) {
        $T product = entry_of_$N(1);
        int exponent = 0;
        bool singular = false;
        for (int j = 0; j < size.order; ++j) {
            $T factors[2] = {product, AT(j, j)};
            singular |= entry_size_$N(factors[1]) == 0;
            for (int each = 0; each < 2; ++each) {
                const $R found = entry_size_$N(factors[each]);
                if (found > 0 && found < INFINITY && (found < 1e-9f || found > 1e9f)) {
                    exponent += ilogb(found);
                    factors[each] = entry_ldexp_$N(factors[each], -ilogb(found));
                }
            }
            product = entry_fma_$N(factors[0], factors[1], zero);
            if (pivots[task * size.order + j] != j) product = entry_negative_$N(product);
        }
        if (singular) product = zero;
        if (size.options) {
            values[task] = sign_$N(product);
            logarithms[task] = log(entry_abs_$N(product)) + exponent * log(($R)2);
        } else {
            values[task] = exponent ? entry_ldexp_$N(product, exponent) : product;
        }
    }
}
#endif

#if KERNEL_cholesky_block
// Factor a diagonal block as U* U, from and into its upper triangle.
kernel void cholesky_block(global $T *a, global int *failed, const step_t size) {
    JOIN_TEAM();
    EACH_TASK(task) {
        const bool live = task < size.tasks;
        const int bottom = live ? end : 0;
        for (int j = first; j < end; ++j) {
            const $R square = live ? entry_real_$N(AT(j, j)) : 1;
            const $T root = entry_of_$N(sqrt(square));
            if (lane == 0 && square <= 0) atomic_or(failed, 1);
            for (int k = j + 1 + lane; k < bottom; k += TEAM)
                AT(j, k) = entry_divide_$N(AT(j, k), root);
            SYNC();
            if (live && lane == 0) AT(j, j) = root;
            for (int i = j + 1 + y; i < bottom; i += down)
                for (int k = i + x; k < end; k += across)
                    AT(i, k) = LESS_PRODUCT(AT(i, k), entry_conj_$N(AT(j, i)), AT(j, k));
            SYNC();
        }
    }
}
#endif

#if KERNEL_cholesky_rows
// Finish U's rows to the right of a factored block, and mirror them below it for the update.
kernel void cholesky_rows(global $T *a, const step_t size) {
    const long width = size.order - size.end;
    EACH_TASK(each) if (each < size.tasks) {
        const long task = each / width, column = size.end + each % width;
        for (int i = size.first; i < size.end; ++i) {
            $T value = AT(i, column);
            for (int j = size.first; j < i; ++j)
                value = LESS_PRODUCT(value, entry_conj_$N(AT(j, i)), AT(j, column));
            AT(i, column) = value = entry_divide_$N(value, AT(i, i));
            AT(column, i) = entry_conj_$N(value);
        }
    }
}
#endif
