//! Whether the source of a steady diffusion balances the flux that its conditions prescribe.

use pinn_expr::Derivative;
use pinn_geometry::{Points, Rng, Sampler};

use super::case::{Case, Part};
use super::form::{Form, Site};
use super::matrix::common_sign;

/// About how many coordinates are drawn for each mean.
const SAMPLED_COORDINATES: usize = 1024;
/// A net source within this share of the gross one balances, as far as a sample can tell.
const BALANCED: f64 = 0.01;
/// One beyond so many standard errors of independent points does not.
const SIGNIFICANT: f64 = 4.0;

#[derive(Clone, Copy)]
pub enum Balance {
    /// The problem is not of this kind.
    Irrelevant,
    Unknown,
    Kept,
    /// It is certain if no sample could have missed a part of the data.
    Broken {
        is_certain: bool,
    },
}

/// The mean of a supply of the diffusing quantity, that of its magnitude, and its standard error.
struct Supply {
    mean: f64,
    gross: f64,
    error: f64,
}

impl Supply {
    fn of(points: &Points, value: impl Fn(Site) -> f64) -> Self {
        let values: Vec<f64> = Site::all(points).map(value).collect();
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let gross = values.iter().map(|value| value.abs()).sum::<f64>() / count;
        Self {
            mean,
            gross,
            error: values.iter().fold(0f64, |norm, v| norm.hypot(v - mean)) / count,
        }
    }
}

/// The one condition on `part` that is no more than a flux, if the equation is regular there.
fn flux<'a>(case: &'a Case, part: &Part) -> Option<&'a Form> {
    let forms = part.region.holders.iter().map(|&index| &case.conditions[index]);
    // At the end of a line, a value is only a pin.
    let is_pin = |form: &&Form| part.region.place.is_finite() && form.order() == 0;
    let [form] = forms.filter(|form| !is_pin(form)).collect::<Vec<_>>()[..] else { return None };
    let is_flux = form.is_linear() && form.terms.iter().all(|term| term.order() == 1);
    let is_regular = part.sites().all(|site| case.equations[0].firm_symbol(site, 0, 2).is_some());
    (is_flux && is_regular).then_some(form)
}

pub fn balance(case: &Case) -> Balance {
    let [equation] = &case.equations[..] else { return Balance::Irrelevant };
    let form = &equation.form;
    let second = equation.terms().filter(|(_, term)| term.order() == 2);
    let signs = second.clone().map(|(i, t)| t.pure_axis().and(equation.sign(i)).unwrap_or(0.0));
    let is_diffusion = form.order() == 2
        && second.count() == case.problem.domain().dimension()
        && !form.holds(0, Derivative::VALUE);
    let Some(sign) = common_sign(signs).filter(|_| is_diffusion) else {
        return Balance::Irrelevant;
    };
    let fluxes: Option<Vec<_>> = case.parts.iter().map(|part| flux(case, part)).collect();
    match fluxes.filter(|_| form.is_linear()) {
        Some(fluxes) => weigh(case, sign, &fluxes),
        None => Balance::Unknown,
    }
}

/// `sign` is that of the second derivatives, and `fluxes` has the condition of each part.
fn weigh(case: &Case, sign: f64, fluxes: &[&Form]) -> Balance {
    let (domain, form) = (case.problem.domain(), &case.equations[0].form);
    let mut rng = Rng::new(0, 0);
    let count = |form: &Form| match form.has_constant_source() && form.is_uniform() {
        true => 1,
        false => (SAMPLED_COORDINATES / domain.dimension()).max(64),
    };
    let inside = domain.sample(count(form), Sampler::LowDiscrepancy, &mut rng);
    let mut supplies = vec![Supply::of(&inside, |site| -sign * form.source(site))];
    let mut is_measured = form.is_uniform() && form.terms.iter().all(|term| term.order() == 2);
    for (part, flux) in case.parts.iter().zip(fluxes) {
        let place = &part.region.place;
        // A whole face of a box has the box's volume over its length as its area.
        let face = part.region.face.filter(|_| domain.is_box() && place.whole_faces().is_some());
        let length =
            face.map_or(1.0, |face| domain.bounds()[face.axis].1 - domain.bounds()[face.axis].0);
        let inflow = |site: Site| {
            let factor = |form: &Form, order| form.symbol(&form.coefficients(site), site, 0, order);
            sign * factor(form, 2) * flux.source(site) / factor(flux, 1) / length
        };
        is_measured &= (face.is_some() || flux.is_homogeneous()) && is_conormal(form, flux, part);
        supplies.push(Supply::of(
            &place.sample(count(flux), Sampler::LowDiscrepancy, &mut rng),
            inflow,
        ));
    }
    let total = |of: fn(&Supply) -> f64| supplies.iter().map(of).sum::<f64>();
    let (net, gross) = (total(|supply| supply.mean).abs(), total(|supply| supply.gross));
    let is_certain = form.has_constant_source() && fluxes.iter().all(|f| f.has_constant_source());
    // Supplies of one sign cannot balance under any weight, by the maximum principle.
    let is_beyond_doubt = net > BALANCED * gross + SIGNIFICANT * total(|supply| supply.error);
    if gross == 0.0 || is_measured && net <= BALANCED * gross {
        Balance::Kept
    } else if net >= (1.0 - 1e-12) * gross || is_measured && is_beyond_doubt {
        Balance::Broken { is_certain }
    } else {
        Balance::Unknown
    }
}

/// Whether `flux` takes its derivative in the direction that the divergence theorem calls for.
fn is_conormal(equation: &Form, flux: &Form, part: &Part) -> bool {
    part.sites().all(|site| {
        let by_axis = |form: &Form, order: usize| {
            let mut row = vec![0.0; site.point.len()];
            for (term, value) in form.terms.iter().zip(form.coefficients(site)) {
                if let Some(axis) = term.pure_axis().filter(|_| term.order() == order) {
                    row[axis] = if order == 2 { value * site.normal(axis) } else { value };
                }
            }
            row
        };
        super::matrix::rank(vec![by_axis(equation, 2), by_axis(flux, 1)]).most == 1
    })
}
