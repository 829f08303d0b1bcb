use pinn_problem::Severity;

use super::{lines, problem};

/// After `=>`, the pieces that the first finding must hold, with `…` between.
const ILL_POSED: &str = "
    # ODEs
    -u_xx = 0 | line | u(0) = 0 => the end x = 1 has no condition
    -u_xx = 0 | line | u(0) = 0; 2*u(0) = 0 => needs 2 conditions, and this has 1
    u'' + sin(u) = 0 | time | u(0) = 1 => `u_t`
    (exp(x)*u')' = x*u | line | u(1) = 1 => x = 0 has no condition
    u'''' = 1 | line | u = 0 on boundary => total order 4 … add 2 conditions
    S I R: S' = -S*I & I' = S*I - I & R' = I | time | S(0) = 0.9; I(0) = 0.1 => `R`
    u' = 0 | line | u(0) = 0; u(1) = 1e-9 => takes 1 condition, and this has 2
    u'' + u = 0 | line | u = 0 on boundary; u'(0) = 1 => takes 2 conditions, and this has 3
    a b: a' = b & b' = -a | time | a(0) = 1; b(0) = 0; a(1) = 3 => total order 2 takes
    # The boundary
    lap(u) = 0 | square | u = x on x = 0 or x = 1 or y = 0 => no condition on y = 1,
    lap(u) = 0 | square | u = x on x = 0 or x = 1 or y = 0; u(0.5, 1) = 0.5 => y = 1 … replaces no face
    lap(u) = 0 | square | u = x on boundary where y < 0.9 => no condition on … y = 1
    u_t + u*u_x = u_xx | rod | u = 0 on x = 0 or t = 0 => no condition on x = 1,
    u_t = u_rr + u_r/r | r in (0, 1), t in (0, 1) | u(t=0) = 1 => no condition on r = 1,
    lap(lap(u)) = 1 | square | u = 0 on boundary => 1 condition on … order 4 needs 2
    u_t + u_xxx = 1 | rod | u = 0 on boundary or t = 0 => 1 condition on x = 1, … needs 2
    u_t + u_xxx = 1 | rod | u = 0 on boundary or t = 0; u_x(x=0) = 0 => 2 conditions on x = 0
    lap(u) = 0 | square | u(y=0) = 0; u_y(y=0) = sin(pi*x); u = 0 on x = 0 or x = 1 => y = 0 … Cauchy
    u_tt + u_xx = 0 | rod | u = 0 on boundary or t = 0; u_t(t=0) = x => Cauchy … signs
    lap(u) = 0 | square | u = 0 on boundary; u = 1 on y = 1 => contradict each other on y = 1 … `rest`
    lap(u) = u | square | dn(u) = 0 on boundary; u_x = 1 on x = 1 => contradict each other on x = 1
    u v p: lap([u, v]) = grad(p) & div([u, v]) = 0 | square | [u, v] = 0 on x = 0 or y = 0 or y = 1; p(0, 0) = 0 => no condition on x = 1, … at least 2
    u v: u_t = u_xx - v & v_t = v_xx + u | rod | u = 0 on boundary; [u, v] = 0 on t = 0 => 1 condition on x = 0 and x = 1
    # Time
    u_t = u_xx | rod | u = 0 on boundary => t = 0 has no condition … give `u` there
    u_t = dx(u*u_x) | rod | u = 1 on boundary => t = 0 has no condition
    u_tt = u_xx | rod | u = 0 on boundary; u(t=0) = sin(pi*x) => t = 0 has 1 condition … `u_t`
    u_tt = u_xx | rod | u = 0 on boundary; u_t(t=0) = sin(pi*x) => give `u` there
    u_tt = lap(u) | plate | u = 0 on boundary => t = 0 … `u` and `u_t`
    u_tt + u_xxxx = 0 | rod | periodic in x; u(t=1) = 1 => t = 1 … `u_t`
    u_tt = u_xx + u_xxt | rod | u = 0 on boundary or t = 0 => `u_t`
    u v: u_t = v_x & v_t = u_x | rod | periodic in x; u(t=0) = 1 => give `v` there
    u v p: dt([u, v]) + grad(p) = lap([u, v]) & div([u, v]) = 0 | plate | [u, v] = 0 on boundary; p(x=0, y=0) = 0 => no initial data
    u_t = u_xx | rod | u = 0 on boundary or t = 0 or t = 1 => both ends of `t` … from t = 1
    u_tt = u_xx | rod | u = 0 on boundary or t = 0 or t = 1 => both ends of `t` … from t = 1
    u_t = -u_xx/1e6 | rod | u = 0 on boundary or t = 0 => sign of `u_xx` … backward
    u_t = u_xx | rod | u = 0 on boundary or t = 1 => sign of `u_xx`
    u_t = u_xx - u_yy | plate | u = 0 on boundary or t = 0 => sign of `u_yy`
    u_t = (x - 0.2)*u_xx | rod | u = 0 on boundary or t = 0 => sign of `u_xx`
    u_t = u_xxxx | rod | periodic in x; u(t=0) = 1 => sign of `u_xxxx`
    u v: u_t = u_xx - v & v_t = u - v_xx | rod | periodic in x; [u, v] = [1, 1] on t = 0 => sign of `v_xx`
    # Transport
    u_t + u_x = 0 | rod | u(t=0) = x => no condition on x = 0, where things flow in
    u_t + u_x = 0 | rod | u = sin(x - t) on x = 1 or t = 0 => x = 1, where things flow out
    u_t + u_x = 0 | rod | u = sin(x - t) on boundary or t = 0 => x = 1, where things flow out
    u_t + u_x = 0 | rod | u(x=0) = t => t = 0 has no condition
    u_x + 2*u_y = 0 | square | u(x=0) = y => y = 0, where things flow in
    u_t + (y - 0.5)*u_x = 0 | plate | u = 0 on t = 0 or x = 0 where y > 0.5 or t <= 0 => x = 1 (at x = 1, y = 0. … flow in
    # Shapes
    lap(u) = 0 | ring | u = 1 on rim => no condition on … hole
    lap(u) = 0 | ring | u = 1 on rim; dn(u) = x on rim => Cauchy
    lap(u) = 1 | ring | dn(u) = 0 on boundary => nowhere to go
    lap(u) = 0 | triangle | u = x on y = 0 => no condition on
    u_x + u = 1 | disk | u = x on boundary where x < 0 and y > 0 => where things flow in
    u_x + u_y = 1 | disk | u = x on boundary => where things flow out
    # Free constants
    -lap(u) = 1 | square | dn(u) = 0 on boundary => no solution: the source has nowhere to go
    -lap(u) = 1 | square | dn(u) = 0 on boundary; u(0, 0) = 0 => nowhere to go
    -lap(u) = x - 0.3 | square | dn(u) = 0 on boundary => nowhere to go
    lap(u) = 1 | square | dn(u) = 1 on boundary => nowhere to go
    -u'' = 1 | line | periodic in x => nowhere to go
    -div((1 + x)*grad(u)) = 1 + y | square | dn(u) = 0 on boundary => nowhere to go
    lap(u) = 4 | square | dn(u) = 1 on boundary => not unique; pin it … `u(x=0, y=0) = 0`
    u'' = cos(pi*x) | line | u' = 0 on boundary => not unique; pin
    u'''' = 0 | line | u'' = 0 on boundary; u''' = 0 on boundary => any constant may be added
    u v p: lap([u, v]) = grad(p) & div([u, v]) = 0 | square | [u, v] = [y, 0] on boundary => only derivatives of `p`
    u v p: dt([u, v]) + grad(p) = lap([u, v]) & div([u, v]) = 0 | plate | periodic in x, y; [u, v, p] = 0 on t = 0 => any function of time
    # Resonance
    u'' + pi^2*u = 0 | line | u = 0 on boundary => resonance … 0 changes of sign along x … not unique;
    u'' + 9*u = x | x in (0, pi) | u' = 0 on boundary => 3 changes of sign … there is none if
    u'' + (pi/2)^2*u = 1 | line | u(0) = 0; u'(1) = 0 => resonance
    u'' + 2*u' + (1 + pi^2)*u = 1 | line | u = 0 on boundary => resonance
    u'' + u = cos(t) | t in (0, 2*pi) | periodic in t => resonance
    u'' = 0 | line | u(0) = 0; u'(1) - u(1) = 0 => resonance … Robin
    u'' = 9*u | line | u' = 3*u on boundary => resonance
    u'' + u = 0 | line | u(0) = 0; u'(1) = u(1)/tan(1) => resonance
    lap(u) + 2*pi^2*u = 1 | x in (0, 2), y in (0, 1) | u = 0 on boundary => 1 change of sign along x and 0 changes
    lap(u) + 5*pi^2*u = 1 | square | periodic in x; dn(u) = 0 on boundary => 2 changes of sign along x and 1 change
";

const SUSPECT: &str = "
    u'' = 2 | line | u = 0 on boundary; u(0.5) = 1 => takes 2 conditions, and this has 3
    u_t + u_x = 0 | rod | u = 0 on boundary; u(t=0) = sin(pi*x) => x = 1, where things flow out
    -lap(u) = x | square | dn(u) = 0 on boundary; u(0, 0) = 0 => nowhere to go
";

const CLASHING: &str = "
    u_t = u_xx | rod | u(x=0) = 0; u(x=1) = 1; u(t=0) = 0 => corner x = 1, t = 0: `u` jumps by 1, … less than 0.5
    lap(u) = 0 | square | u = 3*x on y = 1; u = 0 on rest => corner x = 1, y = 1: `u` jumps by 3,
    lap(u) = 0 | square | u = 1 on y = 0 where x < 0.25; u = 0 on y = 0 where x >= 0.25; dn(u) = 0 on rest => x = 0.25, y = 0
    lap(u) = 0 | triangle | u = x on y = 0; u = 0 on rest => corner x = 2, y = 0: `u` jumps by 2,
    lap(u) = 0 | (x, y) in disk([0, 0], 1) & box([-2, 0], [2, 2]) | u = 0 on y = 0; u = 1 on rest => y = 0: `u` jumps by 1,
    u_t = lap(u) | (x, y) in disk([0, 0], 1), t in (0, 1) | u = 0 on boundary; u(t=0) = 1 => t = 0: `u` jumps by 1,
    u_t + u_x = 0 | rod | u(x=0) = 1; u(t=0) = x => x = 0, t = 0
    u_t = u_xx | rod | periodic in x; u(t=0) = 2*x => not periodic … jumps by 2,
    u v p: lap([u, v]) = grad(p) & div([u, v]) = 0 | square | [u, v] = [1, 0] on y = 1; [u, v] = 0 on rest; p(0, 0) = 0 => y = 1: `u` jumps by 1,
";

fn assert_findings(table: &str, severity: Severity) {
    let wrong = lines(table).filter_map(|line| {
        let (text, pieces) = line.split_once(" => ").unwrap();
        let findings = problem(text).review().findings.clone();
        let is_right = findings.first().is_some_and(|finding| {
            finding.severity == severity
                && pieces.split(" … ").all(|piece| finding.to_string().contains(piece))
        });
        (!is_right).then(|| format!("{line}\n    {findings:?}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn ill_posed_problems_get_their_cause_and_remedy() {
    assert_findings(ILL_POSED, Severity::IllPosed);
}

#[test]
fn a_surplus_that_may_agree_is_only_suspect() {
    assert_findings(SUSPECT, Severity::Suspect);
}

#[test]
fn a_clash_names_its_corner_and_its_jump() {
    assert_findings(CLASHING, Severity::Clash);
}
