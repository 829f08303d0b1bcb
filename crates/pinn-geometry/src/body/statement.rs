//! A solid's statement, shortened by what is known of its gates.

use std::collections::BTreeMap;

use crate::proof::{Gate, Truth};

/// A statement equal to that of `gates` wherever they take the values that are `settled`.
pub(super) fn unsettled(gates: &[Gate], settled: &[Truth]) -> Vec<Gate> {
    let last = gates.len() - 1;
    if let Some(holds) = settled[last] {
        return vec![if holds { Gate::All(Vec::new()) } else { Gate::Any(Vec::new()) }];
    }
    let open = |gate: usize| operands(&gates[gate]).iter().filter(|&&i| settled[i].is_none());
    let mut is_needed = vec![false; gates.len()];
    is_needed[last] = true;
    for gate in (0..=last).rev() {
        if is_needed[gate] {
            open(gate).for_each(|&operand| is_needed[operand] = true);
        }
    }
    let (mut new, mut moved_to) = (Statement::default(), vec![0; gates.len()]);
    for gate in (0..=last).filter(|&gate| is_needed[gate]) {
        let open: Vec<usize> = open(gate).map(|&operand| moved_to[operand]).collect();
        moved_to[gate] = match &gates[gate] {
            &Gate::Side(wall, side) => new.side(wall, side),
            Gate::Not(_) => new.add(Gate::Not(open[0])),
            Gate::Odd(all) => {
                new.odd(open, all.iter().filter(|&&i| settled[i] == Some(true)).count())
            }
            _ if open.len() == 1 => open[0],
            Gate::All(_) => new.add(Gate::All(open)),
            Gate::Any(_) => new.add(Gate::Any(open)),
        };
    }
    new.gates.truncate(moved_to[last] + 1);
    new.gates
}

fn operands(gate: &Gate) -> &[usize] {
    match gate {
        Gate::Side(..) => &[],
        Gate::Not(operand) => std::slice::from_ref(operand),
        Gate::All(operands) | Gate::Any(operands) | Gate::Odd(operands) => operands,
    }
}

/// A statement in the making. Each method gives the index of a gate.
#[derive(Default)]
struct Statement {
    gates: Vec<Gate>,
    sides: BTreeMap<(usize, bool), usize>,
}

impl Statement {
    fn add(&mut self, gate: Gate) -> usize {
        self.gates.push(gate);
        self.gates.len() - 1
    }

    fn side(&mut self, wall: usize, side: bool) -> usize {
        *self.sides.entry((wall, side)).or_insert_with(|| {
            self.gates.push(Gate::Side(wall, side));
            self.gates.len() - 1
        })
    }

    /// Whether an odd number hold among `pending` and `holding` more. A gate that comes twice
    /// cancels, so of a run of a polygon's edges far to the right only the two ends remain.
    fn odd(&mut self, mut pending: Vec<usize>, mut holding: usize) -> usize {
        let mut terms = Vec::new();
        while let Some(gate) = pending.pop() {
            match &self.gates[gate] {
                Gate::Odd(inner) => pending.extend(inner),
                &Gate::Not(inner) => {
                    pending.push(inner);
                    holding += 1;
                }
                _ => terms.push(gate),
            }
        }
        terms.sort_unstable();
        let unpaired = terms.chunk_by(|a, b| a == b).filter(|same| same.len() % 2 == 1);
        let odd = self.add(Gate::Odd(unpaired.map(|same| same[0]).collect()));
        if holding % 2 == 1 { self.add(Gate::Not(odd)) } else { odd }
    }
}
