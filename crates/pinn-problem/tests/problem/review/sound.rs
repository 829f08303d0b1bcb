use pinn_problem::Problem;

use super::{lines, problem};

const SOUND: &str = "
    # ODEs, with their conditions anywhere
    u' = -u | time | u(0) = 1
    u' = -u | time | u(1) = 1
    u'' + sin(u) = 0 | time | u(0) = 1; u'(0) = 0
    u'' + u = 0 | line | u(0) = 1; u'(0) = 0
    u'' + u = 0 | line | u(0.5) = 1; u'(0.25) = 0
    u'' + pi^2*u = 0 | line | u(0) = 0; u'(0) = 1
    u'' = 1 | line | u = 0 on boundary; u(0) = 0
    u'' = 1 | line | u = 0 on boundary; u''(0) = 1
    u''' + u*u''/2 = 0 | x in (0, 10) | u(0) = 0; u'(0) = 0; u'(10) = 1
    u'''' = 1 | line | u(0) = 0; u'(0) = 0; u''(1) = 0; u'''(1) = 0
    u'''' + u = x | line | u'' = 0 on boundary; u''' = 0 on boundary
    u = sin(x) | line |
    u'' + if(u > 0, 1, -1) = 0 | line | u'(0) = 1; u'(1) = -0.5
    u'' + 2*u' + u*(1 - u) = 0 | x in (-30, 30) | u(-30) = 1; u(30) = 0; u(0) = 0.5
    S I R: S' = -S*I & I' = S*I - I & R' = I | time | S(0) = 0.9; I(0) = 0.1; R(0) = 0
    u q: u' = q & q' = 1 | line | u = 0 on boundary
    u z: u' = z & z + u = 0 | time | u(0) = 1
    u z: u' = z & z + u = 0 | time | u(0) = 1; z(0) = -1
    u v: u' + v' = u & u + v = t | time |
    # Degenerate and singular ends
    x*u'' + u' = 4*x | line | u(1) = 1
    u'' + u'/r = 4 | r in (0, 1) | u(1) = 1
    u'' + u'/r = 4 | r in (0, 1) | u(1) = 1; u'(0) = 0
    u'' + u'/r = 4 | r in (1e-6, 1) | u(1) = 1
    ((1 - x^2)*u')' + 6*u = 0 | x in (-1, 1) | u(1) = 1
    (x - 0.371)^2*u'' = 2*u | line | u(1) = 1
    u'' + 2*u'/x + u^5 = 0 | line | u(0) = 1
    u_rr + u_r/r + u_aa/r^2 = 1 | r in (0, 1), a in (0, 2*pi) | periodic in a; u(r=1) = 0
    u_t = u_aa + cos(a)/sin(a)*u_a | a in (0, pi), t in (0, 1) | u(t=0) = cos(a)
    u_t = dx(x*(1 - x)*u_x) | rod | u(t=0) = x
    u_t = u_rr + 2*u_r/r | r in (0, 1), t in (0, 1) | u(t=0) = 1 - r^2; u(r=1) = 0
    u_t = dx(u*u_x) | rod | u(t=0) = x*(1 - x)
    t*u_t + u = u_xx + 1 | rod | u = 0 on boundary
    # Final values, and time that is periodic or has another name
    u_t + 0.02*S^2*u_SS + 0.05*S*u_S = 0.05*u | S in (0, 4), t in (0, 1) | u(t=1) = max(S - 1, 0); u(S=4) = 4 - exp(0.05*(t - 1))
    -u_t = lap(u) + 1 | plate | u = 0 on boundary; u(t=1) = 0
    u_t = u_xx | rod | periodic in t; u(x=0) = sin(2*pi*t); u(x=1) = 0
    u_tt + u_t = u_xx + sin(2*pi*t) | rod | periodic in t; u = 0 on boundary
    u'' + u' + u = cos(2*pi*t) | time | periodic in t
    (1 - y^2)*u_x = u_yy | square | u(x=0) = 1 - y^2; u(y=1) = 0; u_y(y=0) = 0
    (x - 0.5)*u_t = u_xx + 1 | rod | u = 0 on boundary; u = 0 on t = 0 where x > 0.5; u = 0 on t = 1 where x < 0.5
    u p: u_t = u_xx - p & -p_t = p_xx + u - 1 | rod | [u, p] = 0 on boundary; u(t=0) = 0; p(t=1) = 0
    # Elliptic
    lap(u) = 0 | square | u = x*y on boundary; u_y(x=0) = 0
    lap(u) = 1 | square | u = 0 on x = 0 where y < 0.5; dn(u) = 0 on rest
    lap(u) = u | square | dn(u) = 1 on boundary
    lap(u) = u^3 - 1 | square | dn(u) = 0 on boundary
    lap(u) = 1 | square | dn(u) + u = 0 on boundary
    lap(u) = cos(pi*x) | square | dn(u) = 0 on boundary; u(0, 0) = 0
    lap(u) = 4 | square | dn(u) = 1 on boundary; u(0.5, 0.5) = 0
    lap(u) = 6*x | square | dn(u) = 3*x^2*normal(x) on boundary; u(0.5, 0.5) = 0
    lap(u) = sin(2*pi*x) | square | periodic in x, y; u(0, 0) = 0
    u'' = 2 | line | u'(0) = 0; u'(1) = 2; u(0) = 0
    (exp(x)*u')' = exp(x) | line | u' = 1 on boundary; u(0) = 0
    u_tt + u_xx = 1 | rod | u = 0 on boundary or t = 0 or t = 1
    lap(lap(u)) = 1 | square | u = 0 on boundary; lap(u) = 0 on boundary
    lap(lap(u)) = 1 | square | u = 0 on boundary; grad(u) = 0 on boundary
    u_xx = k*u | x in (0, 1), k in (1, 2) | u(x=0) = 1; u_x(x=0) = 0
    u_t = k*u_xx | x in (0, 1), k in (1, 2), t in (0, 1) | u = 0 on x = 0 or x = 1; u(t=0) = sin(pi*x)
    # Near a resonance, or with the multiple chosen
    u'' + 3.14^2*u = 1 | line | u = 0 on boundary
    u'' + pi^2*u = 1 | line | u(0) = 0; u'(1) = 0
    u'' + u' + pi^2*u = 1 | line | u = 0 on boundary
    lap(u) + pi^2*u = 1 | square | u = 0 on boundary
    lap(u) + 3*pi^2*u = 1 | square | u = 0 on boundary
    lap(u) + u = 1 | x in (0, 1e-7), y in (0, 1) | dn(u) = 0 on boundary
    u'' + pi^2*u = 0 | line | u = 0 on boundary; u(0.5) = 1
    u'' + pi^2*u = 0 | line | u = 0 on boundary; u'(0) = 1
    u'' + (1 - x^2)*u = 0 | x in (-6, 6) | u = 0 on boundary; u(0) = 1
    u'' = 0 | line | u(0) = 0; u'(1) + u(1) = 1
    # Transport
    u_t + u_x = 0 | rod | u = sin(x - t) on x = 0 or t = 0
    u_t - u_x = 0 | rod | u = sin(x + t) on x = 1 or t = 0
    u_t + u_x = 0 | rod | u = sin(x - t) on x = 1 or t = 1
    u_t + x*u_x = 0 | rod | u(t=0) = x
    u_t + x*u_x = 0 | x in (-1, 1), t in (0, 1) | u(t=0) = x
    u_t + sin(pi*x)*u_x = 0 | rod | u(t=0) = x
    u_t + u*u_x = 0 | rod | u(t=0) = x
    u_t + u*u_x = 0 | rod | u = (1 - 2*x)/(1 - 2*t/3) on boundary or t = 0
    u_t = -x*u | rod | u(t=0) = 1
    x*u_x + y*u_y + u = 1 | x in (-1, 1), y in (-1, 1) |
    m*u_x + u = 0 | x in (0, 1), m in (-1, 1) | u = m on x = 0 where m > 0; u = m on x = 1 where m < 0
    u_t + v*u_x = u_vv | x in (0, 1), v in (-1, 1), t in (0, 1) | u = 1 on t = 0 or v = -1 or v = 1; u = 1 on x = 0 where v > 0; u = 1 on x = 1 where v < 0
    # Waves
    u_tt = u_xx | rod | u = 0 on boundary; u(t=1) = sin(pi*x); u_t(t=1) = 0
    u_tt = u_xx | rod | u(x=0) = t^3; u_t + u_x = 0 on x = 1; u(t=0) = 0; u_t(t=0) = 0
    u_tt = u_xx | rod | u(x=0) = sin(pi*t); u_x(x=0) = 0; u = 0 on t = 0 or t = 1
    u_tt = u_xx + u_xxt | rod | u = 0 on boundary; u(t=0) = sin(pi*x); u_t(t=0) = 0
    u_xt = 1 | rod | u = 0 on x = 0 or t = 0
    u_yy = u_xx | square | u = 0 on x = 0 or x = 1; u(y=0) = sin(pi*x); u_y(y=0) = 0
    u_tt + u_xxxx = 0 | rod | u = 0 on boundary; u_xx = 0 on boundary; u(t=0) = sin(pi*x); u_t(t=0) = 0
    u_t + u*u_x + u_xxx = 1 | rod | u = 0 on boundary or t = 0; u_x(x=1) = 0
    u_t - u_xxx = 1 | rod | u = 0 on boundary or t = 0; u_x(x=0) = 0
    u_t + u*u_x + u_xx + u_xxxx = 0 | rod | periodic in x; u(t=0) = sin(2*pi*x)
    u_t + u_x - u_xxt = 0 | rod | u = 0 on boundary; u(t=0) = sin(pi*x)
    # Systems
    u v p: lap([u, v]) = grad(p) & div([u, v]) = 0 | square | [u, v] = [y, 0] on boundary; p(0, 0) = 0
    u v p: lap([u, v]) = grad(p) & div([u, v]) = 0 | square | [u, v] = [y*(1 - y), 0] on rest; dn([u, v]) = p*normal on x = 1
    u v p: dt([u, v]) + u*dx([u, v]) + v*dy([u, v]) + grad(p) = lap([u, v]) & div([u, v]) = 0 | plate | periodic in x, y; [u, v] = [sin(2*pi*y), 0] on t = 0; p(x=0, y=0) = 0
    u a b: [a, b] = grad(u) & div([a, b]) = 1 | square | u = 0 on boundary
    u w: lap(u) = w & lap(w) = 1 | square | u = 0 on boundary; dn(u) = 0 on boundary
    u v: lap([u, v]) + grad(div([u, v])) = [1, x] | square | dot([u, v], normal) = 0 on boundary; u_y + v_x = 0 on boundary
    u v: u_t = -v_xx & v_t = u_xx | rod | [u, v] = 0 on boundary; [u, v] = [sin(pi*x), 0] on t = 0
    u v: u_t = v_x & v_t = u_x | rod | u = 0 on boundary; [u, v] = [sin(pi*x), 0] on t = 0
    u v: u_t = u_xx - v & v_t = u - v | rod | dn(u) = 0 on boundary; [u, v] = [x, 0] on t = 0
    u w: u_t + u_x = 0 & w = u_xx | rod | u = sin(x - t) on x = 0 or t = 0
    u w: u_t = w_xx & w = u^3 - u - u_xx | rod | dn([u, w]) = 0 on boundary; u(t=0) = cos(pi*x)
    u w: u_t = -u_xx + w_x & w = 2*u_x | rod | u = 0 on boundary; u(t=0) = sin(pi*x)
    n f e: n_t = n_xx + e & f_xx = n & e = f_x | rod | n = 0 on boundary or t = 0; f(x=0) = 0; f_x(x=0) = 0
    n f: n_t = n_xx + f & f_xx = n | rod | n = 0 on boundary or t = 0; f(x=0.5) = 0; f_x(x=0) = 0
    u_t + u_x = 0 | rod | periodic in t; u(x=0.5) = sin(2*pi*t)
    u_t = u_rr + u_r/r | r in (1e-3, 1), t in (0, 1) | u(t=0) = 1 - r^2; u(r=1) = 0
    u_xx = if(x < 0.5, 1, 0)*u_t | rod | u = 0 on boundary; u = x*(1 - x) on t = 0 where x < 0.5
    # Shapes
    lap(u) = 0 | ring | u = 0 on hole; u = 1 on rim
    lap(u) = 4 | disk | dn(u) = 2 on boundary; u(0, 0) = 0
    lap(u) = x | disk | dn(u) = 0 on boundary; u(0, 0) = 0
    lap(u) = 0 | disk | u = x on boundary; x*u_y - y*u_x = -y on boundary
    lap(u) + 2*pi^2*u = 1 | (x, y) in box([0, 0], [1, 1]) - disk([0.5, 0.5], 0.1) | u = 0 on boundary
    lap(u) = 0 | triangle | u = x*(2 - x) on y = 0; u = 0 on rest
    lap(lap(u)) = 1 | disk | u = 0 on boundary; grad(u) = 0 on boundary
    div((1 - x^2 - y^2)*grad(u)) = u + 1 | disk |
    u_x = 1 | disk | u = x on boundary where x < 0
    y*u_x - x*u_y + u = 1 | disk |
    x*u_x + y*u_y = 1 | ring | u = 0 on hole
    u_t = lap(u) | (x, y) in disk([0, 0], 1), t in (0, 1) | u = 0 on boundary; u(t=0) = 1 - x^2 - y^2
    u_t + y*u_x - x*u_y = 0 | (x, y) in disk([0, 0], 1), t in (0, 1) | u(t=0) = x
    # Places that do not meet, and formulas that switch where they do
    lap(u) = 0 | square | u(x=0) = 0; u(x=1) = 1; dn(u) = 0 on rest
    lap(u) = 0 | square | u = 0 on y = 0 where x < 0.3; u = 1 on y = 0 where x > 0.6; dn(u) = 0 on rest
    u_t = u_xx | rod | u = 0 on boundary; u(t=0) = sqrt(x*(1 - x))
    u_t = u_xx | rod | u(t=0) = 0; u = 1 on x = 0 where t > 0.5; dn(u) = 0 on rest
    u_t = u_xx | rod | u = 0 on boundary; u(t=0) = sin(pi*x); u(x=1) = sin(pi*x)
";

#[test]
fn sound_problems_get_no_finding() {
    let wrong = lines(SOUND).filter_map(|text| {
        problem(text).review().findings.first().map(|finding| format!("{text}\n    {finding}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_sample_files_that_are_no_traps_get_none() {
    let mut count = 0;
    for entry in std::fs::read_dir("tests/problems").unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_string_lossy();
        if !name.starts_with("traps_") {
            assert_eq!(Problem::from_file(&path, &[]).unwrap().review().findings, [], "{name}");
            count += 1;
        }
    }
    assert!(count >= 28);
}
