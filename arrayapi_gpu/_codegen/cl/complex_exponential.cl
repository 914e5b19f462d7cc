// Complex roots, exponentials, logarithms and powers, with C99's branch cuts and special cases.

//: sqrt c
HELPER $T sqrt_$N($T z) {
    const $R size = larger_part_$N(z);
    const $R shrink = size > $MAX / 4 ? ($R)0.5f : size < $TINY * 4 ? ($R)(1 / $EPS) : ($R)1;
    const $T scaled = scale_$N(z, shrink * shrink);
    const $R major = sqrt((fabs(scaled.re) + hypot(scaled.re, scaled.im)) * 0.5f) / shrink;
    const $R minor = major == ($R)0 ? major : fabs(z.im) / (major + major);
    const $M left = z.re < ($R)0;
    const $T root = make_$N(left ? minor : major, copysign(left ? major : minor, z.im));
    return pick_$N(IS_INF(z.im), make_$N(($R)INFINITY, z.im), root);
}

//: cis c
HELPER $T cis_$N($R angle) { return make_$N(cos_$RN(angle), sin_$RN(angle)); }

//: times_exp c
// z * factor * exp(x). The product may be finite though exp(x) is not, so x is taken in steps.
HELPER $T times_exp_$N($T z, $S factor, $R x) {
    const $R step = ($R)($BITS == 32 ? 88 : 709), growth = exp(step);
    const $M once = x > step, twice = x > step + step;
    const $R rest = exp(twice ? x - (step + step) : once ? x - step : x);
    // The factor goes with the first step: on its own it would round a subnormal z.
    const $T first = scale_$N(z, (once ? growth : rest) * factor);
    return scale_$N(scale_$N(first, twice ? growth : ($R)1), once ? rest : ($R)1);
}

//: exp c
HELPER $T exp_$N($T z) {
    const $T w = times_exp_$N(cis_$N(z.im), 1, z.re);
    // An infinite real part settles the modulus even if there is no angle.
    const $M aimless = IS_INF(z.re) && !IS_FINITE(z.im), vanishes = aimless && z.re < ($R)0;
    return make_$N(vanishes ? ($R)0 : aimless ? z.re : w.re,
                   vanishes ? copysign(($R)0, z.im) : z.im == ($R)0 ? z.im : w.im);
}

//: expm1 c
HELPER $T expm1_$N($T z) {
    const $T w = exp_$N(z);
    const $R sine = sin_$RN(z.im * 0.5f), versine = 2 * sine * sine;
    const $R near = expm1(z.re) * (1 - versine) + (0 - versine);
    return make_$N(fabs(z.re) < ($R)1 ? near : w.re - 1, w.im);
}

//: log_abs c
HELPER $R log_abs_$N($T z) {
    const $M wide = fabs(z.re) >= fabs(z.im);
    const $R large = fabs(wide ? z.re : z.im), small = fabs(wide ? z.im : z.re);
    // Near the unit circle |z|**2 - 1 cancels, so the rounding errors of its terms are added back.
    const $R p = large * large, q = small * small, norm = p + q;
    const $R p_error = fma(large, large, -p), q_error = fma(small, small, -q);
    const $R errors = p_error + q_error, q_share = errors - p_error;
    const $R rest = (p_error - (errors - q_share)) + (q_error - q_share);
    const $R excess = (norm - 1) + (q - (norm - p)) + errors + rest;
    const $M near = norm > ($R)0.5f && norm < ($R)2;
    const $R ratio = small == ($R)0 ? small : small / large;
    const $R result = log(near ? ($R)1 : large) + log1p(near ? excess : ratio * ratio) * 0.5f;
    return IS_INF(z.re) || IS_INF(z.im) ? ($R)INFINITY : result;
}

//: log c
HELPER $T log_$N($T z) { return make_$N(log_abs_$N(z), atan2(z.im, z.re)); }

//: log2 c
HELPER $T log2_$N($T z) { return scale_$N(log_$N(z), ($R)1.4426950408889634$F); }

//: log10 c
HELPER $T log10_$N($T z) { return scale_$N(log_$N(z), ($R)0.4342944819032518$F); }

//: log1p c
HELPER $T log1p_$N($T z) {
    const $T u = make_$N(1 + z.re, z.im), w = log_$N(u);
    // What was rounded off 1 + z, times the slope of the logarithm.
    const $R lost = z.re - (u.re - 1), correction = lost * u.re / (u.re * u.re + u.im * u.im);
    return make_$N(fabs(z.re) < ($R)1 && fabs(correction) > ($R)0 ? w.re + correction : w.re, w.im);
}

//: whole_power c
// By squaring, which is exact on small whole numbers. `n` is whole and not negative.
HELPER $T whole_power_$N($T z, $R n) {
    $T result = make_$N(($R)1, ($R)0);
    $M started = ($M)0;
    while (ANY(n > ($R)0)) {
        const $R halved = floor(n * 0.5f);
        const $M odd = halved + halved != n;
        result = pick_$N(odd, pick_$N(started, multiply_$N(result, z), z), result);
        started = started || odd;
        z = multiply_$N(z, z);
        n = halved;
    }
    return result;
}

//: pow c
HELPER $T pow_$N($T a, $T b) {
    const $M whole = b.im == ($R)0 && b.re == rint(b.re) && fabs(b.re) < ($R)100;
    const $T product = whole_power_$N(a, whole ? fabs(b.re) : ($R)0);
    const $T inverse = divide_$N(make_$N(($R)1, ($R)0), product);
    const $M in_range = IS_FINITE(product.re) && IS_FINITE(product.im)
        && (b.re >= ($R)0 || larger_part_$N(product) >= ($R)$TINY);
    const $M done = whole && (in_range || b.re == ($R)1);
    $T power = pick_$N(b.re < ($R)0, inverse, product);
    if (ANY(!done)) power = pick_$N(done, power, exp_$N(multiply_$N(b, log_$N(a))));
    const $R of_zero = b.re > ($R)0 ? ($R)0 : ($R)NAN;
    return pick_$N(is_zero_$N(a) && !is_zero_$N(b), make_$N(of_zero, of_zero), power);
}
