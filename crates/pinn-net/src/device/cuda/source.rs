//! Writes tapes as CUDA C++. Like any back end it supplies only values: the adjoints are tapes too.

use std::cell::RefCell;
use std::convert::Infallible;

use candle_core::DType;
use pinn_expr::{Arithmetic, Number, Op, Tape};
use pinn_symbolic::{Fixed, Program};

use crate::{Batch, Real, Shape};

/// Beyond this many lines the compiler takes minutes, and a thread's values leave its registers.
const MOST_LINES: usize = 30_000;
/// Higher powers lose too many digits as products.
const MOST_MULTIPLIED_POWER: u32 = 16;

/// A constant stays in `f64` until it meets a variable.
#[derive(Clone)]
enum Value {
    Constant(f64),
    Variable(String),
}

impl Value {
    fn text(&self) -> String {
        match self {
            Self::Constant(value) if value.is_finite() => format!("T({value:e})"),
            Self::Constant(value) => format!("T(__longlong_as_double({}))", value.to_bits() as i64),
            Self::Variable(name) => name.clone(),
        }
    }
}

/// The lines of a function's body.
#[derive(Default)]
struct Lines(RefCell<Vec<String>>);

impl Arithmetic for Lines {
    type Value = Value;
    type Error = Infallible;

    fn number(&self, _: &Number, nearest: f64) -> Result<Value, Infallible> {
        Ok(Value::Constant(nearest))
    }

    fn pi(&self) -> Result<Value, Infallible> {
        Ok(Value::Constant(std::f64::consts::PI))
    }

    fn apply(&self, op: Op, operands: &[&Value]) -> Result<Value, Infallible> {
        let operand = |i: usize| operands[i % operands.len()];
        if let [Value::Constant(a), Value::Constant(b), Value::Constant(c), Value::Constant(d)] =
            std::array::from_fn(operand)
        {
            return Ok(Value::Constant(op.value([*a, *b, *c, *d])));
        }
        let [a, b, c, d] = std::array::from_fn(|i| operand(i).text());
        let value = match op {
            Op::Neg => format!("-{a}"),
            Op::Add => format!("{a} + {b}"),
            Op::Sub => format!("{a} - {b}"),
            Op::Mul => format!("{a} * {b}"),
            Op::Div => format!("{a} / {b}"),
            Op::PowInt(n) if (1..=MOST_MULTIPLIED_POWER).contains(&n.unsigned_abs()) => {
                let product = vec![a; n.unsigned_abs() as usize].join(" * ");
                if n > 0 { product } else { format!("1 / ({product})") }
            }
            Op::PowInt(n) => format!("unless_nan({a}, {a}, T(pow(double({a}), double({n}))))"),
            Op::Pow => format!("unless_nan({a}, {b}, pow({a}, {b}))"),
            Op::Call(function) if function.arity() == 1 => format!("{}({a})", function.name()),
            Op::Call(function) => format!("unless_nan({a}, {b}, {}({a}, {b}))", function.name()),
            Op::IfLess => format!("unless_nan({a}, {b}, {a} < {b} ? {c} : {d})"),
            Op::IfLessOrEqual => format!("unless_nan({a}, {b}, {a} <= {b} ? {c} : {d})"),
        };
        let mut lines = self.0.borrow_mut();
        let name = format!("v{}", lines.len());
        lines.push(format!("    const T {name} = {value};\n"));
        Ok(Value::Variable(name))
    }
}

/// Lines that compute `tape` from `inputs`, and assign each result to `output(its index)`.
fn body(tape: &Tape, inputs: Vec<String>, output: impl Fn(usize) -> String) -> String {
    let (lines, inputs): (_, Vec<_>) =
        (Lines::default(), inputs.into_iter().map(Value::Variable).collect());
    let Ok(results) = tape.evaluate(&lines, &inputs);
    let assign =
        |(index, result): (_, &Value)| format!("    {} = {};\n", output(index), result.text());
    lines.0.into_inner().into_iter().chain(results.iter().enumerate().map(assign)).collect()
}

/// A function that reads the tape's inputs from these arrays in turn, and fills `out`.
fn function(name: &str, tape: &Tape, arrays: &[(&str, usize)]) -> String {
    let parameters: String =
        arrays.iter().map(|(array, _)| format!("const T* {array}, ")).collect();
    let inputs =
        arrays.iter().flat_map(|&(array, len)| (0..len).map(move |i| format!("{array}[{i}]")));
    let body = body(tape, inputs.collect(), |index| format!("out[{index}]"));
    format!("  INLINE static void {name}({parameters}T* out) {{\n{body}  }}\n")
}

/// The members of the `struct` that `passes.cu` knows a program by.
fn members(program: &Program) -> String {
    let (channels, columns) = (program.channels.len(), program.fixed.outputs().len());
    let (activation, head) = (&program.activation, &program.head);
    let [saved, rows, net] =
        [&activation.forward, &head.forward, &head.backward].map(|tape| tape.outputs().len());
    let mut entries = String::new();
    for (channel, jet) in program.input_jets.iter().enumerate() {
        for (input, &value) in jet.iter().enumerate().filter(|(_, v)| **v != Fixed::Constant(0.0)) {
            let value = match value {
                Fixed::Constant(value) => Value::Constant(value).text(),
                Fixed::Column(column) => format!("columns[{column}]"),
            };
            entries += &format!("    entry({channel}, {input}, {value});\n");
        }
    }
    let (z, net, columns) = (("z", channels), ("net", net), ("columns", columns));
    [
        format!("  enum {{ CHANNELS = {channels}, SAVED = {saved}, ROWS = {rows} }};\n"),
        format!("  template <class F> INLINE static void jets(const T* columns, F entry) {{\n{entries}  }}\n"),
        function("activate", &activation.forward, &[z]),
        function("activate_back", &activation.backward, &[z, ("h", saved), ("hbar", channels)]),
        function("head", &head.forward, &[net, columns]),
        function("head_back", &head.backward, &[net, columns, ("rowbar", rows)]),
    ]
    .concat()
}

fn prelude(dtype: DType) -> String {
    let real = if dtype == DType::F32 { "float" } else { "double" };
    format!("typedef {real} T;\n{}", include_str!("prelude.cu"))
}

/// The kernels of `passes.cu`, and each batch's index among their programs. `None` if too long.
pub fn passes<T: Real>(shape: &Shape, batches: &[Batch<T>]) -> Option<(String, Vec<usize>)> {
    let (mut distinct, mut indices) = (Vec::new(), Vec::new());
    for members in batches.iter().map(|batch| members(batch.program())) {
        indices.push(distinct.iter().position(|known| *known == members).unwrap_or_else(|| {
            distinct.push(members);
            distinct.len() - 1
        }));
    }
    let (mut source, mut cases) = (prelude(T::DTYPE), String::new());
    source += &format!("enum {{ INPUTS = {}, OUTPUTS = {} }};\n", shape.inputs(), shape.outputs());
    for (index, members) in distinct.iter().enumerate() {
        source += &format!("struct Program{index} {{\n{members}}};\n");
        cases += &format!("  if (index == {index}) return work(Program{index}());\n");
    }
    source +=
        &format!("template <class F> INLINE void with_program(int index, F work) {{\n{cases}}}\n");
    (source.lines().count() <= MOST_LINES).then(|| (source + include_str!("passes.cu"), indices))
}

/// The kernel `apply(len, outputs, vectors..., numbers...)`.
pub fn elementwise(tape: &Tape, vectors: usize, dtype: DType) -> String {
    let input = |index| match index < vectors {
        true => (format!(", const T* in{index}"), format!("in{index}[i]")),
        false => (format!(", double in{index}"), format!("T(in{index})")),
    };
    let (parameters, inputs): (String, Vec<_>) = (0..tape.input_count()).map(input).unzip();
    format!(
        "{}KERNEL apply(Count len, T* __restrict__ outputs{parameters}) {{\n  \
         const Count i = Count(blockIdx.x) * blockDim.x + threadIdx.x;\n  if (i < len) {{\n{}  }}\n}}\n",
        prelude(dtype),
        body(tape, inputs, |index| format!("outputs[{index} * len + i]")),
    )
}

#[cfg(test)]
mod tests {
    use pinn_expr::{Function, Graph, Op, Variable};
    use pinn_geometry::Points;
    use pinn_symbolic::{TrialForm, lower};

    use super::*;
    use crate::Compiled;
    use crate::device::cuda::driver::compile;

    /// This needs the toolkit, but no GPU.
    #[test]
    fn every_function_compiles() {
        let mut graph = Graph::new();
        let (form, u) = (TrialForm::plain(&mut graph, 1, 1), graph.variable(Variable::Slot(0)));
        let mut of = |u| {
            let pi = pinn_expr::Expr::PI;
            Function::ALL.map(|f| graph.apply(Op::Call(f), &[u, pi][..f.arity()]))
        };
        let outputs = of(u);
        let field = form.outputs[0];
        let rows = of(field);
        let tape = Tape::new(&graph, &[u], &outputs);
        let program = Compiled::<f32>::new(&lower(&graph, &rows, &form).unwrap());
        let batch = Batch::new(program, &Points::from_rows(1, vec![0.5]));
        let (passes, _) = passes(&Shape::new(1, &[3], 1).unwrap(), &[batch]).unwrap();
        for source in [passes, elementwise(&tape, 1, DType::F64)] {
            assert!(compile(&source).unwrap().to_src().contains(".entry"));
        }
    }
}
