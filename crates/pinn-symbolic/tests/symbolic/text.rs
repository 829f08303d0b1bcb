//! Expressions from text.

use pinn_dsl::{Declarations, Scope, Source};
use pinn_expr::{Expr, Graph, Names};

pub struct Text {
    pub graph: Graph,
    pub names: Names,
    scope: Scope,
}

impl Text {
    /// Names are separated by spaces.
    pub fn new(coordinates: &str, fields: &str) -> Self {
        let fields = fields.split(' ').map(String::from).collect();
        let declarations = Declarations { fields, ..Declarations::default() };
        let coordinates: Vec<_> = coordinates.split(' ').collect();
        let scope = Scope::with_coordinates(&coordinates, &declarations).unwrap();
        Self { graph: scope.graph().clone(), names: scope.names().clone(), scope }
    }

    /// An expression, or the residual of a condition.
    pub fn parse(&mut self, text: &str) -> Expr {
        let source = Source { origin: "test", text };
        std::mem::swap(&mut self.graph, self.scope.graph_mut());
        let expr = match text.contains(" on ") {
            true => self.scope.condition(source).unwrap().residuals[0],
            false => self.scope.expression(source).unwrap(),
        };
        std::mem::swap(&mut self.graph, self.scope.graph_mut());
        expr
    }

    /// Expressions separated by `;`.
    pub fn list(&mut self, text: &str) -> Vec<Expr> {
        text.split(';').map(|part| self.parse(part.trim())).collect()
    }

    pub fn print(&self, expr: Expr) -> String {
        self.graph.print(expr, &self.names)
    }
}
