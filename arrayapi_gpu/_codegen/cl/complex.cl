// Complex arithmetic. The parts are kept apart, so that each is a whole vector on a CPU.

//: complex c
typedef struct { $R re, im; } complex_$N;

//: make c
HELPER $T make_$N($R re, $R im) {
    const $T z = {re, im};
    return z;
}

//: pick c
HELPER $T pick_$N($M test, $T a, $T b) { return make_$N(test ? a.re : b.re, test ? a.im : b.im); }

//: where c
HELPER $T where_$N($B test, $T a, $T b) { return pick_$N(TO($M, test), a, b); }

//: is_zero c
HELPER $M is_zero_$N($T a) { return a.re == ($R)0 && a.im == ($R)0; }

//: larger_part c
// A NaN part is ignored.
HELPER $R larger_part_$N($T a) { return fmax(fabs(a.re), fabs(a.im)); }

//: scale c
HELPER $T scale_$N($T a, $R factor) { return make_$N(a.re * factor, a.im * factor); }

//: into_range c
// A power of two that moves `a` away from overflow and from the subnormal numbers.
HELPER $R into_range_$N($T a) {
    const $R size = larger_part_$N(a);
    return size > $MAX / 2 ? ($R)0.5f : size < $TINY / $EPS ? ($R)(1 / $EPS / $EPS) : ($R)1;
}

//: add c
HELPER $T add_$N($T a, $T b) { return make_$N(a.re + b.re, a.im + b.im); }

//: subtract c
HELPER $T subtract_$N($T a, $T b) { return make_$N(a.re - b.re, a.im - b.im); }

//: multiply c
HELPER $T multiply_$N($T a, $T b) {
    return make_$N(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

//: divide c
// Smith's method: dividing through by b's larger part keeps |b|**2 from overflowing.
HELPER $T divide_$N($T dividend, $T divisor) {
    const $R a_scale = into_range_$N(dividend), b_scale = into_range_$N(divisor);
    const $T a = scale_$N(dividend, a_scale), b = scale_$N(divisor, b_scale);
    const $M wide = fabs(b.re) >= fabs(b.im), zero = is_zero_$N(b);
    const $R large = wide ? b.re : b.im, small = wide ? b.im : b.re;
    const $R ratio = small / large, norm = zero ? ($R)0 : large + small * ratio;
    const $R re = wide ? a.re + a.im * ratio : a.re * ratio + a.im;
    const $R im = wide ? a.im - a.re * ratio : a.im * ratio - a.re;
    const $T quotient = make_$N((zero ? a.re : re) / norm, (zero ? a.im : im) / norm);
    return scale_$N(quotient, b_scale / a_scale);
}

//: sign c
HELPER $T sign_$N($T z) {
    const $T a = scale_$N(z, into_range_$N(z));
    const $R size = hypot(a.re, a.im);
    // One infinite part gives a direction; two do not.
    const $M along = IS_INF(a.re) && IS_FINITE(a.im), up = IS_FINITE(a.re) && IS_INF(a.im);
    const $R re = along ? copysign(($R)1, a.re) : up || size == ($R)0 ? ($R)0 : a.re / size;
    const $R im = up ? copysign(($R)1, a.im) : along || size == ($R)0 ? ($R)0 : a.im / size;
    return make_$N(re, im);
}
