//! The forms in which a spec gives a tensor.

use num_complex::Complex64;

use super::node::{Node, Parsed, about, flaw, unknown};
use super::values::Values;
use super::{Fill, Invocation, Origin, TensorRecipe, literal};
use crate::value::{DType, Tensor, Value, element_count};

/// The keys that make a mapping a tensor. The first that is there decides the form.
pub(super) const FORMS: [&str; 4] = ["same_as", "file", "values", "shape"];
pub(super) const KEYS: [&str; 13] = [
    "shape",
    "fill",
    "mean",
    "std",
    "low",
    "high",
    "values",
    "file",
    "key",
    "same_as",
    "dtype",
    "requires_grad",
    "then",
];

pub(super) fn read(node: &Node, values: Values) -> Parsed<TensorRecipe> {
    node.only_keys(&KEYS)?;
    let form = FORMS.into_iter().find_map(|form| Some((form, node.get(form)?)));
    let origin = match form {
        Some(("same_as", path)) => {
            only_with(node, "`same_as`, which is the very same tensor", &["same_as"], &[])?;
            Origin::SameAs(path.string()?)
        }
        Some(("file", path)) => {
            only_with(node, "`file`", &["file", "key"], COMMON)?;
            Origin::File { path: values.path(path)?, key: node.optional("key", Node::string)? }
        }
        Some(("values", numbers)) => {
            only_with(node, "`values`", &["values", "shape"], COMMON)?;
            Origin::Values(written(numbers, node.optional("shape", Node::shape)?)?)
        }
        Some((_, shape)) => {
            Origin::Drawn { shape: shape.shape().map_err(|flaw| about("shape", flaw))?, fill: fill(node)? }
        }
        None => return node.refuse("a tensor needs `shape`, `values`, `file` or `same_as`"),
    };
    let then = node.get("then").map(|steps| steps.one_or_list(&|step| transform(step, values.with_habits())));
    let recipe = TensorRecipe {
        line: node.line,
        origin,
        dtype: node.optional("dtype", |name| dtype(name, &DType::ALL))?,
        requires_grad: node.optional("requires_grad", Node::flag)?,
        then: then.transpose()?.unwrap_or_default(),
    };
    misfit(&recipe).map_or(Ok(recipe), |cause| node.refuse(cause))
}

const COMMON: &[&str] = &["dtype", "requires_grad", "then"];

fn only_with(node: &Node, form: &str, own: &[&str], common: &[&str]) -> Parsed<()> {
    match node.entries()?.iter().find(|(key, _)| !own.contains(&&**key) && !common.contains(&&**key)) {
        Some((key, value)) => value.refuse(format_args!("`{key}` does not go with {form}")),
        None => Ok(()),
    }
}

pub(super) fn dtype(node: &Node, valid: &[DType]) -> Parsed<DType> {
    let names = || valid.iter().map(|dtype| dtype.name()).collect::<Vec<_>>();
    match literal::dtype(node.text()?) {
        Some(dtype) if valid.contains(&dtype) => Ok(dtype),
        Some(dtype) => node.refuse(format_args!(
            "a case's type is one of {}; put `dtype: {dtype}` in the tensor that needs it",
            names().join(", ")
        )),
        None => {
            let spellings =
                ["float64", "float32", "float16", "bfloat16", "complex64", "complex128", "double", "half"];
            Err(unknown(node.line, "dtype", node.text()?, &[&names()[..], &spellings].concat()))
        }
    }
}

fn fill(node: &Node) -> Parsed<Fill> {
    let allow = |form, own: &[&str]| only_with(node, form, &[&["shape", "fill"], own].concat(), COMMON);
    let real = |key, default| node.optional(key, Node::finite).map(|given| given.unwrap_or(default));
    let fill = node.get("fill");
    match fill.map(Node::text).transpose()?.unwrap_or("randn") {
        "randn" | "normal" => {
            allow("a normal draw; `low` and `high` need `fill: rand` or `fill: randint`", &["mean", "std"])?;
            let (mean, std) = (real("mean", 0.0)?, real("std", 1.0)?);
            if std < 0.0 { node.refuse("`std` is negative") } else { Ok(Fill::Normal { mean, std }) }
        }
        "rand" | "uniform" => {
            allow("`fill: rand`, which takes `low` and `high`", &["low", "high"])?;
            let (low, high) = (real("low", 0.0)?, real("high", 1.0)?);
            if low > high || !(high - low).is_finite() {
                return node
                    .refuse(format_args!("nothing can be drawn from `low` {low:?} to `high` {high:?}"));
            }
            Ok(Fill::Uniform { low, high })
        }
        "randint" => {
            allow("`fill: randint`, which takes `low` and `high`", &["low", "high"])?;
            let low = node.optional("low", Node::integer)?.unwrap_or(0);
            match node.optional("high", Node::integer)? {
                Some(high) if low < high => Ok(Fill::Integers { low, high }),
                Some(high) => {
                    node.refuse(format_args!("`high` is never drawn, so {high} must exceed `low`, {low}"))
                }
                None => node.refuse("`fill: randint` needs `high`"),
            }
        }
        "arange" => allow("`fill: arange`", &[]).map(|()| Fill::Arange),
        text => {
            let fill = fill.unwrap_or(node);
            let names = ["randn", "rand", "randint", "arange", "a number"];
            let number = element(fill).map_err(|_| unknown(fill.line, "fill", text, &names))?;
            allow("a constant `fill`", &[]).map(|()| Fill::Constant(number.complex()))
        }
    }
}

#[derive(Clone, Copy)]
enum Element {
    Bool(bool),
    Int(i64),
    Real(f64),
    Complex(Complex64),
}

impl Element {
    fn complex(self) -> Complex64 {
        match self {
            Self::Bool(flag) => f64::from(flag).into(),
            Self::Int(n) => (n as f64).into(),
            Self::Real(x) => x.into(),
            Self::Complex(z) => z,
        }
    }
}

fn element(node: &Node) -> Parsed<Element> {
    match node.literal() {
        Some(Value::Bool(flag)) => Ok(Element::Bool(flag)),
        Some(Value::Int(n)) => Ok(Element::Int(n)),
        Some(Value::Float(x)) => Ok(Element::Real(x)),
        _ => node
            .scalar()
            .and_then(literal::complex)
            .map(Element::Complex)
            .map_or_else(|| node.expected("a number"), Ok),
    }
}

/// Nested lists as a tensor. With a `given` shape they may be one flat list.
fn written(node: &Node, given: Option<Vec<usize>>) -> Parsed<Tensor> {
    let (mut shape, mut elements) = (first_lengths(node)?, Vec::new());
    gather(node, &shape, &mut elements)?;
    match given {
        Some(given) if shape.len() == 1 && element_count(&given) == Some(elements.len()) => shape = given,
        Some(given) if given != shape => {
            return node.refuse(format_args!("`values` has the shape {shape:?}, but `shape` is {given:?}"));
        }
        _ => {}
    }
    let flag = |element: &Element| if let Element::Bool(flag) = element { Some(*flag) } else { None };
    let integer = |element: &Element| if let Element::Int(n) = element { Some(*n) } else { None };
    let tensor = if elements.is_empty() {
        Tensor::new::<f64>(&shape, &[])
    } else if let Some(flags) = elements.iter().map(flag).collect::<Option<Vec<_>>>() {
        Tensor::new(&shape, &flags)
    } else if let Some(integers) = elements.iter().map(integer).collect::<Option<Vec<_>>>() {
        Tensor::new(&shape, &integers)
    } else {
        let is_complex = elements.iter().any(|element| matches!(element, Element::Complex(_)));
        let dtype = if is_complex { DType::C128 } else { DType::F64 };
        Tensor::from_numbers(dtype, &shape, elements.into_iter().map(Element::complex))
    };
    tensor.map_err(|fault| flaw(node.line, fault))
}

fn first_lengths(node: &Node) -> Parsed<Vec<usize>> {
    if !node.is_list() {
        return Ok(Vec::new());
    }
    let items = node.items()?;
    let inner = items.first().map(first_lengths).transpose()?.unwrap_or_default();
    Ok([vec![items.len()], inner].concat())
}

fn gather(node: &Node, shape: &[usize], elements: &mut Vec<Element>) -> Parsed<()> {
    let [length, inner @ ..] = shape else {
        elements.push(element(node)?);
        return Ok(());
    };
    let items = node.items()?;
    if items.len() != *length {
        let found = items.len();
        return node
            .refuse(format_args!("`values` is ragged: the first list has {length} items, another {found}"));
    }
    items.iter().try_for_each(|item| gather(item, inner, elements))
}

fn transform(step: &Node, values: Values) -> Parsed<Invocation> {
    step.only_keys(&["functional_name", "extra_args", "kwargs"])?;
    let name = step.required("functional_name")?;
    Ok(Invocation {
        name: name.lined(literal::function_name(name.text()?).to_owned()),
        arguments: values.arguments(step.line, [step.get("extra_args"), step.get("kwargs")])?,
    })
}

/// Why the tensor's own type cannot hold what the spec asks for.
fn misfit(recipe: &TensorRecipe) -> Option<String> {
    let dtype = recipe.dtype?;
    if recipe.requires_grad == Some(true) && !dtype.is_floating() {
        return Some(format!("a tensor of type {dtype} cannot have `requires_grad: true`"));
    }
    let numbers = match &recipe.origin {
        _ if dtype.is_complex() || !recipe.then.is_empty() => return None,
        Origin::Values(tensor) => tensor.numbers(),
        Origin::Drawn { fill: Fill::Constant(number), .. } => vec![*number],
        Origin::Drawn { fill: Fill::Integers { low, high }, .. } => {
            vec![(*low as f64).into(), ((high - 1) as f64).into()]
        }
        Origin::Drawn { fill: Fill::Arange, shape } => {
            vec![(element_count(shape)?.saturating_sub(1) as f64).into()]
        }
        Origin::Drawn { .. } if !dtype.is_floating() => {
            return Some(format!("a tensor of type {dtype} is drawn with `fill: randint` and `high`"));
        }
        _ => return None,
    };
    let whole_between = |x: f64, low: f64, high: f64| x.fract() == 0.0 && (low..=high).contains(&x);
    let count = 256_f64.powi(dtype.size() as i32);
    let fits = |x: f64| match dtype {
        DType::Bool => whole_between(x, 0.0, 1.0),
        DType::U8 | DType::U16 | DType::U32 | DType::U64 => whole_between(x, 0.0, count - 1.0),
        DType::I8 | DType::I16 | DType::I32 | DType::I64 => whole_between(x, -count / 2.0, count / 2.0 - 1.0),
        _ => true,
    };
    let lost = numbers.into_iter().find(|number| number.im != 0.0 || !fits(number.re))?;
    let number = if lost.im == 0.0 { lost.re.to_string() } else { format!("{}{:+}j", lost.re, lost.im) };
    Some(format!("the type {dtype} cannot hold {number}"))
}
