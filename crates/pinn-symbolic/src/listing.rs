//! A [`Program`] as text for people.

use pinn_expr::{Expr, Graph, Names, Step, Tape, Variable};

use crate::{Channel, Fixed, Program, Stage};

/// A section is cut after this many lines, and a formula after about this many bytes.
const MAX_LINES: usize = 60;
const MAX_FORMULA_BYTES: usize = 400;

impl Program {
    /// The channels, the fixed columns, the input jets, the activation's rule and the rows.
    pub fn listing(&self, names: &Names) -> String {
        let suffixes = self.suffixes(names);
        let jet = |name: &str| suffixes.iter().map(|s| format!("{name}{s}")).collect::<Vec<_>>();
        let columns = numbered("c", self.fixed.outputs().len());
        let nets = match self.output_count() {
            1 => vec!["net".into()],
            count => numbered("net", count),
        };
        let head_inputs = nets.iter().flat_map(|net| jet(net)).chain(columns.clone()).collect();
        let rows = numbered("row", self.head.forward.outputs().len());
        let saved = numbered("saved", self.activation.forward.outputs().len() - suffixes.len());
        let rule = assignments(&self.activation.forward, jet("z"), &[jet("h"), saved].concat());
        [
            section(
                &format!("channels ({})", suffixes.len()),
                self.channel_lines(&jet("net"), names),
            ),
            section("once per point", assignments(&self.fixed, self.sources(names), &columns)),
            section("network inputs", self.input_lines(&jet("input"), &columns)),
            section(&format!("activation {} ({})", self.function, prices(&self.activation)), rule),
            section(
                &format!("rows ({})", prices(&self.head)),
                assignments(&self.head.forward, head_inputs, &rows),
            ),
        ]
        .concat()
    }

    /// What is appended to a name to mean each of its channels: nothing, `_xx`, `_sum1`.
    fn suffixes(&self, names: &Names) -> Vec<String> {
        let mut sums = 0;
        let mut suffix = |channel: &Channel| match channel.terms[..] {
            [(derivative, _)] if derivative.order() == 0 => String::new(),
            [(derivative, _)] => {
                let axes = derivative.axes().map(|axis| names.spell(Variable::Coordinate(axis)));
                format!("_{}", axes.collect::<String>())
            }
            _ => {
                sums += 1;
                format!("_sum{sums}")
            }
        };
        self.channels.iter().map(&mut suffix).collect()
    }

    fn channel_lines(&self, labels: &[String], names: &Names) -> Lines {
        let singles = self.channels.iter().take_while(|channel| channel.terms.len() == 1).count();
        let mut lines = Lines::default();
        labels[..singles].chunks(12).for_each(|line| lines.add(|| line.join(", ")));
        for (sum, label) in self.channels.iter().zip(labels).skip(singles) {
            lines.add(|| format!("{label} = {}", sum.spell(&self.graph, "net", names)));
        }
        lines
    }

    fn sources(&self, names: &Names) -> Vec<String> {
        let axes = 0..self.dimension;
        let variables = axes.clone().map(Variable::Coordinate).chain(axes.map(Variable::Normal));
        let given = (0..self.given_count()).map(Variable::Given);
        variables.chain(given).map(|variable| names.spell(variable)).collect()
    }

    fn input_lines(&self, labels: &[String], columns: &[String]) -> Lines {
        let spell = |value: &Fixed| match *value {
            Fixed::Constant(value) => value.to_string(),
            Fixed::Column(index) => columns[index].clone(),
        };
        let line = |(label, jet): (&String, &Vec<Fixed>)| {
            format!("{label} = [{}]", jet.iter().map(spell).collect::<Vec<_>>().join(", "))
        };
        let mut lines = Lines::default();
        labels.iter().zip(&self.input_jets).for_each(|input| lines.add(|| line(input)));
        lines
    }
}

fn numbered(stem: &str, count: usize) -> Vec<String> {
    (1..=count).map(|number| format!("{stem}{number}")).collect()
}

fn prices(stage: &Stage) -> String {
    format!("cost {} forward, {} backward", stage.forward.cost(), stage.backward.cost())
}

/// The first lines of a section, and how many it has in all.
#[derive(Default)]
struct Lines {
    first: Vec<String>,
    count: usize,
}

impl Lines {
    fn add(&mut self, line: impl FnOnce() -> String) {
        self.first.extend((self.count <= MAX_LINES).then(line));
        self.count += 1;
    }
}

fn section(title: &str, Lines { mut first, count }: Lines) -> String {
    if count > first.len() {
        first[MAX_LINES] = format!("… and {} more lines", count - MAX_LINES);
    }
    if count == 0 { String::new() } else { format!("{title}\n  {}\n", first.join("\n  ")) }
}

/// One line for each output of `tape`, and for each step that it uses more than once.
fn assignments(tape: &Tape, inputs: Vec<String>, outputs: &[String]) -> Lines {
    let mut uses = vec![0; tape.steps().len()];
    for step in tape.steps() {
        if let Step::Apply(op, operands) = step {
            operands[..op.arity()].iter().for_each(|&operand| uses[operand] += 1);
        }
    }
    let mut named: Vec<Vec<&String>> = vec![Vec::new(); uses.len()];
    tape.outputs().iter().zip(outputs).for_each(|(&step, name)| named[step].push(name));

    let (mut graph, mut names) = (Graph::new(), Names { given: inputs, ..Names::default() });
    let (mut values, mut lines, mut shared) = (Vec::<Expr>::new(), Lines::default(), 0);
    for (position, step) in tape.steps().iter().enumerate() {
        let mut value = match step {
            Step::Input(index) => graph.variable(Variable::Given(*index)),
            Step::Number(number, _) => graph.number((**number).clone()),
            Step::Pi => Expr::PI,
            Step::Apply(op, at) => graph.apply(*op, &at.map(|i| values[i])[..op.arity()]),
        };
        let computed = matches!(step, Step::Apply(..)) && graph.constant_value(value).is_none();
        let mut labels: Vec<String> = named[position].iter().copied().cloned().collect();
        if labels.is_empty() && computed && uses[position] > 1 {
            shared += 1;
            labels.push(format!("s{shared}"));
        }
        if !labels.is_empty() {
            let formula = || graph.print_within(value, &names, MAX_FORMULA_BYTES);
            lines.add(|| format!("{} = {}", labels.join(" = "), formula()));
            if computed {
                value = graph.variable(Variable::Given(names.given.len()));
                names.given.push(labels.swap_remove(0));
            }
        }
        values.push(value);
    }
    lines
}
