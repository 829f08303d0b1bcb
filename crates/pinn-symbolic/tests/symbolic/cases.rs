//! Operators with their trial functions, and the number of channels that each needs.

use pinn_expr::Expr;
use pinn_symbolic::{Activation, LowerError, Program, TrialForm, lower};

use crate::text::Text;

/// Lists are separated by `;`. Empty `inputs` or `outputs` mean the plain ones.
#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    pub coordinates: &'static str,
    pub fields: &'static str,
    pub rows: &'static str,
    pub inputs: &'static str,
    pub outputs: &'static str,
    pub activation: Activation,
    pub channels: usize,
}

pub const fn case(
    name: &'static str,
    coordinates: &'static str,
    rows: &'static str,
    channels: usize,
) -> Case {
    let activation = Activation::Tanh;
    Case { name, coordinates, fields: "u", rows, inputs: "", outputs: "", activation, channels }
}

const LAPLACE: Case = case("", "x y", "lap(u)", 4);
const BURGERS: Case = case("burgers", "x t", "u_t + u*u_x - 0.01/pi*u_xx", 3);

pub const CASES: &[Case] = &[
    case("value", "x", "u - sin(pi*x)", 1),
    case("no_field", "x", "exp(x); 2*pi", 1),
    case("poisson_1d", "x", "-u_xx - (4*pi)^2*sin(4*pi*x)", 3),
    case("poisson_2d", "x y", "-lap(u) - 2*pi^2*sin(pi*x)*sin(pi*y)", 4),
    case("helmholtz_3d", "x y z", "lap(u) + 9*u", 5),
    case("heat", "x t", "u_t - u_xx/4", 3),
    case("heat_2d", "x y t", "u_t - 0.1*lap(u)", 4),
    case("wave", "x t", "u_tt - 4*u_xx", 4),
    case("advection", "x t", "u_t + u_x", 2),
    BURGERS,
    case("allen_cahn", "x t", "u_t - 1e-4*u_xx - 5*(u - u^3)", 3),
    case("kdv", "x t", "u_t + u*u_x + 0.0025*u_xxx", 4),
    case("kuramoto_sivashinsky", "x t", "u_t + u*u_x + u_xx + u_xxxx", 5),
    case("beam", "x", "u_xxxx + 1", 5),
    case("biharmonic", "x y", "lap(lap(u)) - 1", 9),
    case("orthotropic_plate", "x y t", "u_t + u_xxxx + 3*u_xxyy + pi*u_yyyy", 9),
    case("plate_with_a_third_derivative", "x y", "lap(lap(u)) + x*u_xxx", 10),
    case("zakharov_kuznetsov", "x y t", "u_t + u*u_x + dx(lap(u))", 6),
    case("anisotropic", "x y", "2*u_xx + 3*u_xy + pi*u_yy", 4),
    case("tricomi", "x y", "y*u_xx + u_yy", 5),
    case("monge_ampere", "x y", "u_xx*u_yy - u_xy^2 - 1", 6),
    case("divergence_form", "x y", "-div((1 + x^2 + y)*grad(u)) - 1", 4),
    case("nonlinear_diffusion", "x y", "div((1 + u^2)*grad(u))", 4),
    case("nonlinear_factor", "x y", "(1 + u^2)*lap(u)", 4),
    case("singular_coefficient", "x y", "u_xx/x + u_yy/x", 4),
    case("laplacian_in_a_call", "x y", "sin(lap(u)) + lap(u)^2", 4),
    case("minimal_surface", "x y", "div(grad(u)/sqrt(1 + u_x^2 + u_y^2))", 6),
    case("bratu", "x", "u_xx + 4*exp(u)", 3),
    case("eikonal", "x y", "u_x^2 + u_y^2 - 1", 3),
    case("piecewise", "x y", "if(x < 0.5, lap(u), sqrt(x - 0.4)*lap(u) + u)", 4),
    case("derivative_in_condition", "x y", "if(lap(u) < 0, lap(u), 2*lap(u))", 5),
    case("robin", "x y", "dn(u) + 2*u = x on boundary", 3),
    case("two_combinations", "x y", "u_xx + u_yy; u_xx - u_yy", 5),
    Case { fields: "u v", ..case("schroedinger", "x t", "u_t + v_xx/2; v_t - u_xx/2", 4) },
    Case {
        fields: "u v p",
        rows: "u_t + u*u_x + v*u_y + p_x - lap(u)/100; v_t + u*v_x + v*v_y + p_y - lap(v)/100; \
               u_x + v_y",
        ..case("navier_stokes", "x y t", "", 4)
    },
    Case { name: "built_in_walls", outputs: "x*(1 - x)*y*(1 - y)*u", ..LAPLACE },
    Case { name: "built_in_start", outputs: "-sin(pi*x) + t*(1 - x^2)*u", ..BURGERS },
    Case { name: "nonlinear_output", outputs: "exp(u)", ..LAPLACE },
    Case { name: "periodic_inputs", inputs: "cos(pi*x); sin(pi*x); 2*t - 1", ..BURGERS },
    Case { name: "sin", activation: Activation::Sin, ..LAPLACE },
    Case { name: "gelu", activation: Activation::Gelu, ..LAPLACE },
    Case { name: "sigmoid", activation: Activation::Sigmoid, ..LAPLACE },
    Case { activation: Activation::Elu, ..case("elu", "x t", "u_t + u*u_x", 3) },
];

/// A case, parsed.
pub struct Problem {
    pub text: Text,
    pub rows: Vec<Expr>,
    pub trial: TrialForm,
}

impl Case {
    pub fn parse(&self) -> Problem {
        let mut text = Text::new(self.coordinates, self.fields);
        let (dimension, fields) = (text.names.coordinates.len(), text.names.fields.len());
        let mut trial = TrialForm::plain(&mut text.graph, dimension, fields);
        trial.activation = self.activation;
        for (list, written) in
            [(&mut trial.inputs, self.inputs), (&mut trial.outputs, self.outputs)]
        {
            if !written.is_empty() {
                *list = text.list(written);
            }
        }
        Problem { rows: text.list(self.rows), text, trial }
    }
}

impl Problem {
    pub fn lower(&self) -> Result<Program, LowerError> {
        lower(&self.text.graph, &self.rows, &self.trial)
    }
}
