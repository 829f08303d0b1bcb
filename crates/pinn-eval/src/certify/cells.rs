//! Enclosures on cells that the caller chooses.

use pinn_expr::Expr;
use pinn_geometry::Chart;
use pinn_interval::{Interval, Sheet, TaylorModel};
use rayon::prelude::*;

use super::Certifier;
use super::sheet::Program;

impl Certifier {
    /// For each of `cells`, which are boxes among the parameters of `chart`, a model of each of
    /// `exprs`. `None` if they hold a variable that has no meaning here.
    pub(crate) fn on_cells(
        &self,
        exprs: &[Expr],
        chart: &Chart,
        cells: &[Vec<Interval>],
    ) -> Option<Vec<Vec<TaylorModel>>> {
        let program = Program::new(self, exprs)?;
        let sheet = program.on(chart);
        let taylor = sheet.taylor();
        Some(cells.par_iter().map(|cell| sheet.enclose(&taylor.variables(cell))).collect())
    }
}
