// The kernels of examples/, as one would write them in OpenCL C.

// Without FMA, as in generated code, so that the results are the same to the last bit.
#pragma OPENCL FP_CONTRACT OFF
#define TILE 16
#define BINS 256
#define VALUES_PER_GROUP 65536

kernel void escape_times(global int *counts, float2 corner, float step, int limit, int width) {
    const int row = get_global_id(1), column = get_global_id(0);
    const float cx = corner.x + column * step, cy = corner.y + row * step;
    float x = cx, y = cy;
    int count = 0;
    while (count < limit && x * x + y * y <= 4.0f) {
        const float next = x * x - y * y + cx;
        y = 2.0f * (x * y) + cy;
        x = next;
        count++;
    }
    counts[row * width + column] = count;
}

kernel void multiply_tiles(global float *out, global const float *a, global const float *b,
                           int m, int n, int depth) {
    const int i = get_global_id(1), j = get_global_id(0);
    const int row = get_local_id(1), column = get_local_id(0);
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    float total = 0.0f;
    for (int start = 0; start < depth; start += TILE) {
        a_tile[row][column] = i < m && start + column < depth ? a[i * depth + start + column] : 0.0f;
        b_tile[row][column] = start + row < depth && j < n ? b[(start + row) * n + j] : 0.0f;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) total += a_tile[row][k] * b_tile[k][column];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < m && j < n) out[i * n + j] = total;
}

kernel void count_values(global int *counts, global const float *values, float low, float scale,
                         int length) {
    const int item = get_local_id(0), items = get_local_size(0);
    local int group_counts[BINS];
    for (int k = item; k < BINS; k += items) group_counts[k] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const int start = get_group_id(0) * VALUES_PER_GROUP;
    for (int i = start + item; i < min(start + VALUES_PER_GROUP, length); i += items) {
        const float position = (values[i] - low) * scale;
        if (0.0f <= position && position < BINS) {
            if (items == 1) group_counts[(int)position]++;
            else atomic_inc(&group_counts[(int)position]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = item; k < BINS; k += items) atomic_add(&counts[k], group_counts[k]);
}

kernel void diffuse(global float *next, global const float *old, float rate, int width) {
    const size_t at = (get_global_id(1) + 1) * width + get_global_id(0) + 1;
    const float around = old[at - width] + old[at + width] + old[at - 1] + old[at + 1];
    next[at] = old[at] + rate * (around - 4.0f * old[at]);
}

kernel void fill(global float *x, float value) {
    x[get_global_id(0)] = value;
}
