// Complex hyperbolic and trigonometric functions and their inverses, with C99's branch cuts and
// special cases. The inverses follow Kahan's "Branch Cuts for Complex Elementary Functions".

//: swap c
// For an odd function f, swap(f(swap(z))) is f(iz) / i, signs of zero included.
HELPER $T swap_$N($T z) { return make_$N(z.im, z.re); }

//: hyperbolic c
// (cosh(x) * w.re, sinh(x) * w.im), for the cosine and sine `w` of some angle, in either order.
HELPER $T hyperbolic_$N($R x, $T w) {
    const $T far = times_exp_$N(make_$N(w.re, copysign(($R)1, x) * w.im), 0.5f, fabs(x));
    const $R grown = expm1(fabs(x)), shrunk = grown / (grown + 1);
    const $R even = 1 + grown * shrunk * 0.5f, odd = copysign((grown + shrunk) * 0.5f, x);
    return pick_$N(fabs(x) > ($R)20, far, make_$N(even * w.re, odd * w.im));
}

//: sinh c
HELPER $T sinh_$N($T z) {
    const $T w = swap_$N(hyperbolic_$N(z.re, swap_$N(cis_$N(z.im))));
    const $M aimless = (z.re == ($R)0 || IS_INF(z.re)) && !IS_FINITE(z.im);
    return make_$N(aimless ? z.re : w.re, z.im == ($R)0 ? z.im : w.im);
}

//: cosh c
HELPER $T cosh_$N($T z) {
    const $T w = hyperbolic_$N(z.re, cis_$N(z.im));
    const $M aimless = !IS_FINITE(z.im), flat = z.im == ($R)0 || (aimless && z.re == ($R)0);
    return make_$N(aimless && IS_INF(z.re) ? ($R)INFINITY : w.re,
                   flat ? copysign(($R)0, z.re) * copysign(($R)1, z.im) : w.im);
}

//: tanh c
HELPER $T tanh_$N($T z) {
    const $T turn = cis_$N(z.im), h = hyperbolic_$N(z.re, make_$N(($R)1, ($R)1));
    const $R norm = h.im * h.im + turn.re * turn.re, both = turn.re * turn.im;
    const $R decay = exp(-fabs(z.re));
    const $M far = fabs(z.re) > ($R)20, aimless = !IS_FINITE(z.im);
    const $R re = far && !aimless ? copysign(($R)1, z.re) : h.im * h.re / norm;
    const $R im = far ? 4 * both * decay * decay : both / norm;
    return make_$N(IS_INF(z.re) ? copysign(($R)1, z.re) : z.re == ($R)0 ? z.re : re,
                   IS_INF(z.re) || z.im == ($R)0 ? copysign(($R)0, z.im) : im);
}

//: sin,tan c
HELPER $T ${NAME}_$N($T z) { return swap_$N(${NAME}h_$N(swap_$N(z))); }

//: cos c
HELPER $T cos_$N($T z) { return cosh_$N(make_$N(-z.im, z.re)); }

//: is_far c
// Whether 1 is negligible beside z.
HELPER $M is_far_$N($T z) { return larger_part_$N(z) > ($R)(1 / $EPS); }

//: arc_height c
// The imaginary part of asin(z), given sqrt(1 - z) and sqrt(1 + z).
HELPER $R arc_height_$N($T z, $T minus, $T plus) {
    const $M far = is_far_$N(z);
    const $R near = asinh(minus.re * plus.im - minus.im * plus.re);
    if (!ANY(far)) return copysign(near, z.im);
    return copysign(far ? log_abs_$N(z) + 0.6931471805599453$F : near, z.im);
}

//: asin c
HELPER $T asin_$N($T z) {
    const $T minus = sqrt_$N(make_$N(1 - z.re, -z.im)), plus = sqrt_$N(make_$N(1 + z.re, z.im));
    const $R across = is_far_$N(z) ? fabs(z.im) : minus.re * plus.re - minus.im * plus.im;
    return make_$N(z.re == ($R)0 ? z.re : atan2(z.re, across), arc_height_$N(z, minus, plus));
}

//: acos c
HELPER $T acos_$N($T z) {
    const $T minus = sqrt_$N(make_$N(1 - z.re, -z.im)), plus = sqrt_$N(make_$N(1 + z.re, z.im));
    const $M far = is_far_$N(z);
    const $R angle = atan2(far ? fabs(z.im) : minus.re, far ? z.re : plus.re);
    const $R re = z.re == ($R)0 ? ($R)1.5707963267948966$F : far ? angle : angle + angle;
    return make_$N(re, -arc_height_$N(z, minus, plus));
}

//: asinh c
HELPER $T asinh_$N($T z) { return swap_$N(asin_$N(swap_$N(z))); }

//: acosh c
HELPER $T acosh_$N($T z) {
    const $T w = acos_$N(z);
    return make_$N(fabs(w.im), copysign(w.re, z.im));
}

//: atanh c
HELPER $T atanh_$N($T z) {
    const $R x = fabs(z.re), y = fabs(z.im), gap = 1 - x;
    // Far out, the real part is that of 1 / z. Beside the pole, y * y would underflow.
    const $M far = is_far_$N(z), pole = gap == ($R)0 && y < ($R)$EPS;
    $R re = log1p(4 * x / (gap * gap + y * y)) * 0.25f;
    if (ANY(far || pole)) {
        const $R radius = hypot(x * 0.5f, y * 0.5f);
        re = far ? (IS_INF(radius) ? ($R)0 : x * 0.25f / radius / radius) : re;
        re = pole ? (0.6931471805599453$F - log(y)) * 0.5f : re;
    }
    const $R angle = atan2(y + y, gap * (1 + x) - y * y) * 0.5f;
    const $R im = far && (IS_INF(y) || x + y == x + y) ? ($R)1.5707963267948966$F : angle;
    return make_$N(copysign(x == ($R)0 ? x : re, z.re), copysign(im, z.im));
}

//: atan c
HELPER $T atan_$N($T z) { return swap_$N(atanh_$N(swap_$N(z))); }
