// Special functions, with SciPy's values at the poles and infinities.

//: log_gamma_near_two f
// The gamma functions follow `_ops/eager_special.py`. Runtimes compute their own lane by lane.
HELPER $T log_gamma_near_two_$N($T part) {
    const $S coefficients[] = {
        2.7475390051909663e-07$F, -5.811277768921246e-07$F, 9.242852225162277e-07$F,
        -1.9743106888421067e-06$F, 4.3828545383846665e-06$F, -9.45628851510172e-06$F,
        2.050601970174762e-05$F, -4.4923727564247656e-05$F, 9.945761692157133e-05$F,
        -0.00022315497746292723$F, 0.0005096695196526673$F, -0.0011927539009983087$F,
        0.002890510330865901$F, -0.007385551028935545$F, 0.02058080842778338$F,
        -0.06735230105319563$F, 0.3224670334241132$F, 0.42278433509846713$F,
    };
    $T total = 0;
#pragma unroll
    for (int i = 0; i < 18; i++) total = fma(total, part, ($T)coefficients[i]);
    return total * part;
}

//: rising f
// gamma(whole + part) / gamma(2 + part), where whole is from 2 to below `limit`.
HELPER $T rising_$N($T whole, $T part, $S limit) {
    const $T end = whole < ($T)limit ? whole : ($T)0;
    $T product = 1;
    for ($S step = 2; ANY(($T)step < end); step += 2) {
        product = ($T)step < end ? product * (step + part) : product;
        product = ($T)(step + 1) < end ? product * (step + 1 + part) : product;
    }
    return product;
}

//: stirling f
HELPER $T stirling_$N($T a) {
    const $T r = 1 / a, s = r * r;
    const $T end = -1.0$F / 1680 + s * (1.0$F / 1188 + s * (-691.0$F / 360360 + s * (1.0$F / 156)));
    return r * (1.0$F / 12 + s * (-1.0$F / 360 + s * (1.0$F / 1260 + s * end)));
}

//: gamma f
HELPER $T gamma_$N($T a) {
    const $S pi = 3.14159265358979323846$F, vanishes = $BITS == 32 ? 45 : 200;
    const $T size = minimum_$N(fabs(a), ($T)vanishes), whole = rint(size), part = size - whole;
    // Products go as far as factorials are exact.
    $T near = exp_$N(log_gamma_near_two_$N(part)) * rising_$N(whole, part, 24), far = 1;
    near /= whole < ($T)2 ? 1 + part : ($T)1;
    if (ANY(whole >= ($T)24)) {
        // As two factors, it does not overflow while its reciprocal is still above 0.
        far = pow_$N(whole >= ($T)24 ? size : ($T)1, size * 0.5f - 0.25f);
        const $T series = 2.50662827463100050242$F * exp_$N(stirling_$N(size));
        near = whole >= ($T)24 ? far * exp_$N(-size) * series : near;
    }
    $T value = near * far / (whole == ($T)0 ? a : ($T)1);
    const $M reflects = a < ($T)-1e-20f;
    if (ANY(reflects)) {
        const $T pole = rint(a), sine = sin_$N(pi * (a - pole));
        const $T ratio = (rint(pole * 0.5f) * 2 == pole ? ($T)pi : ($T)-pi) / sine;
        const $T reflected = ratio / (whole == ($T)0 ? near : near * size) / far;
        value = reflects ? (a == pole ? ($T)NAN : reflected) : value;
    }
    return a != a ? a : value;
}

//: gammaln f
HELPER $T gammaln_$N($T a) {
    const $S pi = 3.14159265358979323846$F;
    const $T size = fabs(a), whole = rint(size), part = size - whole;
    const $M small = whole < ($T)11;
    const $T logarithm = log_$N(small && whole > ($T)0 ? rising_$N(whole, part, 11) : size);
    $T value = (size - 0.5f) * (logarithm - 1) + (0.41893853320467274178$F + stirling_$N(size));
    if (ANY(small)) {
        const $T down = log1p_$N(whole < ($T)2 ? part : ($T)0);
        const $T near = log_gamma_near_two_$N(part) - down;
        value = small ? (whole == ($T)0 ? near - logarithm : near + logarithm) : value;
    }
    const $M reflects = a < ($T)-1e-16f;
    if (ANY(reflects)) {
        const $T reflected = -log_$N(fabs(a * sin_$N(pi * part)) / pi) - value;
        value = reflects ? (part == ($T)0 ? ($T)INFINITY : reflected) : value;
    }
    return IS_INF(a) ? a : value;
}

//: ndtr f
HELPER $T ndtr_$N($T a) {
    // The square root of a half, and what rounding it has left out.
    const $T root = ($T)0.70710678118654752440$F;
    const $T excess = $BITS == 32 ? ($T)1.21016171e-8f : ($T)-4.8336466567264565e-17$F;
    // In the tail, an error in z is magnified 2 * z times, so it is taken out again.
    const $T z = -a * root, error = fma(-a, root, -z) - a * excess, value = erfc(z);
    return (z > ($T)0 && z < ($T)30 ? value - value * (2 * z * error) : value) * ($T)0.5f;
}

//: expit f
HELPER $T expit_$N($T a) {
    const $T small = exp_$N(-fabs(a));
    return (a < ($T)0 ? small : ($T)1) / (1 + small);
}

//: logit f
// Near a half the odds are near 1, and their logarithm would lose digits.
HELPER $T logit_$N($T a) {
    const $T odds = (a < ($T)0.25f ? a : 2 * a - 1) / (1 - a);
    // Runtimes are slow outside the domain, even in lanes that are not selected.
    const $T above_one = log1p(a < ($T)0.25f || a > ($T)1 ? ($T)0 : odds);
    return a < ($T)0.25f || a > ($T)1 ? log_$N(odds) : above_one;
}

//: xlogy f
HELPER $T xlogy_$N($T a, $T b) { return a == ($T)0 && b == b ? ($T)0 : a * log_$N(b); }

//: xlogy c
HELPER $T xlogy_$N($T a, $T b) {
    const $T product = multiply_$N(a, log_$N(b));
    const $M zero = a.re == ($R)0 && a.im == ($R)0 && b.re == b.re && b.im == b.im;
    return make_$N(zero ? ($R)0 : product.re, zero ? ($R)0 : product.im);
}
