// Complex arithmetic. The parts are kept apart, so that each is a whole vector on a CPU.

//: complex c
typedef struct { $R re, im; } complex_$N;

//: make c
HELPER $T make_$N($R re, $R im) {
    const $T z = {re, im};
    return z;
}

//: where c
HELPER $T where_$N($B test, $T a, $T b) {
    return make_$N(TO($I, test) ? a.re : b.re, TO($I, test) ? a.im : b.im);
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
HELPER $T divide_$N($T a, $T b) {
    const $M wide = fabs(b.re) >= fabs(b.im), zero = b.re == ($R)0 && b.im == ($R)0;
    const $R large = wide ? b.re : b.im, small = wide ? b.im : b.re;
    const $R ratio = small / large, scale = zero ? ($R)0 : large + small * ratio;
    const $R re = wide ? a.re + a.im * ratio : a.re * ratio + a.im;
    const $R im = wide ? a.im - a.re * ratio : a.im * ratio - a.re;
    return make_$N((zero ? a.re : re) / scale, (zero ? a.im : im) / scale);
}

//: sign c
HELPER $T sign_$N($T a) {
    const $R size = hypot(a.re, a.im);
    return make_$N(size == ($R)0 ? size : a.re / size, size == ($R)0 ? size : a.im / size);
}
