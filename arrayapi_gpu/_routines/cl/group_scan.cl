// The scan within a work-group, for files that define `partial`, `NOTHING` and `combine`.

// Return the fold of the earlier work-items' shares, and put that of all in `total`.
HELPER partial group_scan(partial share, local partial *shares, partial *total) {
    const int lane = get_local_id(0), lanes = get_local_size(0);
    shares[lane] = share;
    for (int gap = 1; gap < lanes; gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane >= gap) share = combine(shares[lane - gap], share);
        barrier(CLK_LOCAL_MEM_FENCE);
        shares[lane] = share;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    partial before = NOTHING;
    if (lane > 0) before = shares[lane - 1];
    *total = shares[lanes - 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    return before;
}
