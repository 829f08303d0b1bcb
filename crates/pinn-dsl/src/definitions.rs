//! Named formulas, which may use each other in any order.

use std::collections::BTreeSet;

use crate::diagnostic::{Checked, Fault, brief};
use crate::lower::{Context, Ingredient, Lowering, Value};
use crate::symbols::{Declared, Symbol, Symbols};
use crate::syntax::Syntax;
use crate::{Diagnostic, Scope, Source, parse};

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub value: Value,
    /// What its text uses, itself or through other definitions.
    pub ingredients: BTreeSet<Ingredient>,
    /// The definitions that its text names.
    needs: Vec<usize>,
    /// Whether something other than a definition names it.
    pub used: bool,
}

/// A definition's name in the text of another.
#[derive(Clone, Copy)]
struct Mention<'a> {
    index: usize,
    at: &'a str,
}

impl Scope {
    /// Lowers every definition, each after those that it needs.
    pub(crate) fn define(&mut self, texts: &[(String, String)]) -> Result<(), Diagnostic> {
        let locate = |index: usize, fault: Fault| {
            let (name, text) = &texts[index];
            fault.within(Source { origin: &format!("define.{name}"), text })
        };
        let parsed = texts.iter().enumerate().map(|(index, (_, text))| {
            parse::expression(text).map_err(|fault| locate(index, fault))
        });
        let trees: Vec<Syntax> = parsed.collect::<Result<_, _>>()?;
        let mentions: Vec<_> = trees.iter().map(|tree| mentions(&self.symbols, tree)).collect();
        let order = dependency_order(texts, &mentions).map_err(|(i, fault)| locate(i, fault))?;
        self.definitions = (texts.iter().zip(&mentions))
            .map(|((name, _), mentions)| Definition {
                name: name.clone(),
                value: Value::Scalar(pinn_expr::Expr::ZERO),
                ingredients: BTreeSet::new(),
                needs: mentions.iter().map(|mention| mention.index).collect(),
                used: false,
            })
            .collect();
        for index in order {
            self.fill_in(index, &trees[index]).map_err(|fault| locate(index, fault))?;
        }
        self.definitions.iter_mut().for_each(|definition| definition.used = false);
        Ok(())
    }

    fn fill_in<'a>(&mut self, index: usize, tree: &Syntax<'a>) -> Checked<'a, ()> {
        let mut lowering = Lowering::new(self, Context::Definition);
        let value = lowering.value(tree)?;
        let ingredients = lowering.ingredients;
        let definition = &mut self.definitions[index];
        (definition.value, definition.ingredients) = (value, ingredients);
        Ok(())
    }

    /// Lets later text call `expr`, which may hold fields, by `name`. A name that is taken keeps its
    /// meaning.
    pub fn bind(&mut self, name: &str, expr: pinn_expr::Expr) {
        let symbol = Symbol::Definition(self.definitions.len());
        if self.symbols.declare(Declared::alone("name", name), symbol).is_ok() {
            self.definitions.push(Definition {
                name: name.to_string(),
                value: Value::Scalar(expr),
                ingredients: BTreeSet::from([Ingredient::Field, Ingredient::Coordinate]),
                needs: Vec::new(),
                used: true,
            });
        }
    }

    /// The definitions that nothing read so far has used, directly or through another, in the order
    /// of their declaration.
    pub fn unused_definitions(&self) -> Vec<String> {
        let mut used: Vec<_> = self.definitions.iter().map(|definition| definition.used).collect();
        let mut pending: Vec<_> = (0..used.len()).filter(|&index| used[index]).collect();
        while let Some(index) = pending.pop() {
            for &needed in &self.definitions[index].needs {
                if !std::mem::replace(&mut used[needed], true) {
                    pending.push(needed);
                }
            }
        }
        let unused = self.definitions.iter().zip(used).filter(|&(_, used)| !used);
        unused.map(|(definition, _)| definition.name.clone()).collect()
    }
}

fn mentions<'a>(symbols: &Symbols, tree: &Syntax<'a>) -> Vec<Mention<'a>> {
    let mention = |at: &'a str| match symbols
        .lookup(at)
        .or_else(|| Some(symbols.readings(at).next()?.symbol))?
    {
        Symbol::Definition(index) => Some(Mention { index, at }),
        _ => None,
    };
    tree.names().into_iter().filter_map(mention).collect()
}

/// Every index after those that it mentions, or the definition that closes a circle.
fn dependency_order<'a>(
    texts: &[(String, String)],
    mentions: &[Vec<Mention<'a>>],
) -> Result<Vec<usize>, (usize, Fault<'a>)> {
    let mut unread: Vec<_> = mentions.iter().map(|mentions| mentions.iter()).collect();
    let (mut entered, mut done) = (vec![false; texts.len()], vec![false; texts.len()]);
    let mut order = Vec::new();
    for root in 0..texts.len() {
        let mut path = if done[root] { Vec::new() } else { vec![root] };
        while let Some(&current) = path.last() {
            entered[current] = true;
            match unread[current].find(|mention| !done[mention.index]) {
                Some(&mention) if entered[mention.index] => {
                    return Err((current, circular(texts, &path, mention)));
                }
                Some(mention) => path.push(mention.index),
                None => {
                    done[current] = true;
                    order.extend(path.pop());
                }
            }
        }
    }
    Ok(order)
}

fn circular<'a>(texts: &[(String, String)], path: &[usize], closing: Mention<'a>) -> Fault<'a> {
    let circle = path.iter().skip_while(|&&index| index != closing.index).chain([&closing.index]);
    let names: Vec<_> = circle.map(|&index| texts[index].0.as_str()).collect();
    let message = format!("circular definition: {}", brief(&names.join(" -> ")));
    Fault::new(closing.at, message, "a definition cannot use itself, directly or through others")
}
