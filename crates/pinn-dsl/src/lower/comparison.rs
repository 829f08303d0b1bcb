//! Comparisons, which become nested branches.

use pinn_expr::{Expr, Graph, Op};

use super::{Context, Lowering, Value};
use crate::diagnostic::{Checked, Fault, brief};
use crate::syntax::{Chain, Form, Level, Operator, Syntax};

/// Something that holds or does not at each point.
enum Test {
    Branch(Op, Expr, Expr),
    All(Vec<Test>),
    Any(Vec<Test>),
}

impl Test {
    /// `then` where the test holds and `otherwise` elsewhere. Later parts are nested inside earlier
    /// ones, so they need to be defined only where they decide.
    fn select(&self, graph: &mut Graph, then: Expr, otherwise: Expr) -> Expr {
        match self {
            &Self::Branch(op, a, b) => graph.apply(op, &[a, b, then, otherwise]),
            Self::All(tests) => {
                tests.iter().rfold(then, |rest, test| test.select(graph, rest, otherwise))
            }
            Self::Any(tests) => {
                tests.iter().rfold(otherwise, |rest, test| test.select(graph, then, rest))
            }
        }
    }
}

impl<'a> Lowering<'_, 'a> {
    /// `if(test, then, otherwise)`.
    pub(super) fn branch(
        &mut self,
        at: &'a str,
        [test, then, otherwise]: [&Syntax<'a>; 3],
    ) -> Checked<'a, Value> {
        let test = self.test(test)?;
        let (then, otherwise) = (self.value(then)?, self.value(otherwise)?);
        then.zip(&otherwise, at, |then, otherwise| test.select(self.graph(), then, otherwise))
    }

    /// 1 where a test of the coordinates holds, and 0 elsewhere.
    pub fn indicator(&mut self, syntax: &Syntax<'a>) -> Checked<'a, Expr> {
        let test = self.within(Context::Formula, |this| this.test(syntax))?;
        Ok(test.select(self.graph(), Expr::ONE, Expr::ZERO))
    }

    fn test(&mut self, syntax: &Syntax<'a>) -> Checked<'a, Test> {
        let chain = match &syntax.form {
            Form::Chain(chain) if chain.level < Level::Sum => chain,
            _ => return Err(not_a_test(syntax.text)),
        };
        if chain.level == Level::Comparison {
            return self.comparisons(syntax.text, chain);
        }
        let mut tests = Vec::new();
        for operand in &chain.operands {
            tests.push(self.test(operand)?);
        }
        Ok(if chain.level == Level::And { Test::All(tests) } else { Test::Any(tests) })
    }

    /// `a < b <= c`.
    fn comparisons(&mut self, at: &'a str, chain: &Chain<'a>) -> Checked<'a, Test> {
        let (mut left, mut tests) = (self.scalar(&chain.operands[0])?, Vec::new());
        for (operator, operand) in chain.operators.iter().zip(&chain.operands[1..]) {
            let right = self.scalar(operand)?;
            tests.push(match operator {
                Operator::Less => Test::Branch(Op::IfLess, left, right),
                Operator::LessOrEqual => Test::Branch(Op::IfLessOrEqual, left, right),
                Operator::Greater => Test::Branch(Op::IfLess, right, left),
                Operator::GreaterOrEqual => Test::Branch(Op::IfLessOrEqual, right, left),
                _ => return Err(tests_equality(at)),
            });
            left = right;
        }
        Ok(Test::All(tests))
    }
}

fn not_a_test(at: &str) -> Fault<'_> {
    let help = format!("compare it with something, as in `{} > 0`", brief(at));
    Fault::new(at, "expected a comparison", help)
}

fn tests_equality(at: &str) -> Fault<'_> {
    let help = "compare with `<`, `<=`, `>` or `>=`; a face is named with `on x = 0`";
    Fault::new(at, "`=` cannot be tested, since rounding would decide it", help)
}
