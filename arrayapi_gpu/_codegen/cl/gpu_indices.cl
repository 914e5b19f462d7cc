// GPUs have no instruction for dividing integers.

//: divide_index i scalar
// For any `index` >= 0, given the `multiplier` that the schedule works out for `extent`.
HELPER $T divide_index_$N($T index, $T extent, $T multiplier) {
    return mul_hi(($U)index << 1, ($U)multiplier) >> ($BITS - clz(extent - 1));
}
