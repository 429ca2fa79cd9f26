//! A subset of Python to graphs. A statement outside the subset compiles to a `fail` node, so it
//! matters only if it is reached.

mod comprehensions;
mod control;
mod definitions;
mod expressions;
mod imports;
mod literals;
mod skipping;
mod statements;
mod strings;
mod syntax;

use std::collections::HashSet;
use std::rc::Rc;

use indexmap::IndexMap;

use self::control::Label;
pub(super) use self::imports::imports_in;
use self::syntax::Syntax;
use super::graph::{Graph, Node, Op, Operand, Program, Register};
use super::heap::{Cell, Function, Item, LIBRARY_NAMESPACE};
use crate::value::{Answer, Fault, Map, Value};

/// Adds a file's graphs to the program. Returns a function that runs the file in `globals`.
/// `file` is its number. It is part of the library if `globals` is the library's namespace.
pub(super) fn compile(program: &mut Program, source: &str, file: usize, globals: &Item) -> Answer<Item> {
    let tree = syntax::parse(source, &program.files[file].name)?;
    let (root, is_users) = (Syntax::root(&tree, source), !globals.is(&LIBRARY_NAMESPACE));
    let namespace = Some((globals.clone().into(), HashSet::new()));
    let scope = Scope { namespace, may_skip: is_users, ..Scope::default() };
    let (globals, top_level) = (globals.clone(), if is_users { root.assigned() } else { Vec::new() });
    let mut compiler = Compiler { program, file, globals, top_level, scope, line: 0, in_message: false };
    compiler.body(root);
    let graph = compiler.finish_graph(Scope::default())?;
    Ok(program.heap.add(Cell::Function(Function { graph, bound: Vec::new(), defaults: Vec::new() })))
}

/// The names that a script binds at its top level, unless it takes running it to tell.
pub(crate) fn defined_names(source: &str) -> Option<Vec<String>> {
    let tree = syntax::parse(source, "").ok()?;
    let root = Syntax::root(&tree, source);
    let imports_all = root.children().iter().any(|one| one.has_token("wildcard_import"));
    (!imports_all).then(|| root.assigned())
}

/// The parameters of a function or of a class's constructor at the top level, each with its default if that is
/// a number, a string or a flag.
pub(crate) fn parameters_of(source: &str, name: &str) -> Option<Map<Value>> {
    let tree = syntax::parse(source, "").ok()?;
    let mut found = definition_in(Syntax::root(&tree, source), name)?;
    let is_class = found.kind() == "class_definition";
    if is_class {
        found = definition_in(found.optional("body")?, "__init__")?;
    }
    let parameters = found.optional("parameters")?.children().into_iter().skip(usize::from(is_class));
    let each = parameters.filter(|it| !it.kind().ends_with("separator")).map(|parameter| {
        let default = parameter.optional("value").map_or(Value::None, |value| match value.text() {
            "True" | "False" => (value.kind() == "true").into(),
            text if value.kind() == "string" => text.trim_matches(['"', '\'']).into(),
            text => text.parse().map(Value::Int).or(text.parse().map(Value::Float)).unwrap_or_default(),
        });
        (parameter.text().split([':', '=']).next().unwrap_or_default().trim().to_owned(), default)
    });
    Some(each.take_while(|(name, _)| !name.starts_with('*')).collect())
}

fn definition_in<'a>(block: Syntax<'a>, name: &str) -> Option<Syntax<'a>> {
    let mut definitions = block.children().into_iter().map(|it| it.optional("definition").unwrap_or(it));
    definitions.rfind(|it| {
        it.kind().ends_with("_definition") && it.optional("name").is_some_and(|it| it.text() == name)
    })
}

struct Compiler<'a> {
    program: &'a mut Program,
    file: usize,
    globals: Item,
    /// The names that the script defines.
    top_level: Vec<String>,
    scope: Scope,
    line: usize,
    /// Whether the current expression is only raised or printed.
    in_message: bool,
}

#[derive(Clone)]
struct Variable {
    value: Operand,
    maybe_unbound: bool,
}

impl Variable {
    const UNBOUND: Self = Self { value: Operand::Constant(Item::Unbound), maybe_unbound: true };

    fn bound(value: Operand) -> Self {
        Self { value, maybe_unbound: false }
    }
}

/// What is known while one function is compiled.
#[derive(Default)]
struct Scope {
    graph: Graph,
    variables: IndexMap<String, Variable>,
    /// At the top level or in a class: the object that takes assignments, and the names that it has.
    namespace: Option<(Operand, HashSet<String>)>,
    /// Whether this is the top level of one of the user's files, or a class there.
    may_skip: bool,
    /// The names that a function declares `global`.
    shared: Vec<String>,
    /// Closures capture values, not variables, so these must not change any more.
    captured: HashSet<String>,
    /// Names that an enclosing loop assigns.
    changing: Vec<String>,
    /// For each enclosing loop: where `break` and `continue` go, and how many `with` blocks are outside it.
    loops: Vec<(Label, Label, usize)>,
    /// The context managers of the enclosing `with` blocks.
    managers: Vec<Operand>,
    /// The class that is being defined, or that this method belongs to.
    class: Option<String>,
    /// A method's first parameter.
    receiver: Option<String>,
}

fn outside(what: impl std::fmt::Display) -> Fault {
    Fault::unsupported(format_args!("{what} is outside the subset"))
}

impl Compiler<'_> {
    fn in_library(&self) -> bool {
        self.globals.is(&LIBRARY_NAMESPACE)
    }

    /// The library's `_names` become `.names`, which no script can spell or collide with.
    fn attribute_name(&self, name: &str) -> Answer<Operand> {
        let is_dunder = name.starts_with("__") && name.ends_with("__");
        match name.strip_prefix('_') {
            Some(private) if self.in_library() && !is_dunder => Ok(format!(".{private}").as_str().into()),
            _ if name.starts_with("__") && !is_dunder => Err(outside("a name that Python mangles")),
            _ => Ok(name.into()),
        }
    }

    fn push(&mut self, op: Op, outputs: Vec<Register>, inputs: Vec<Operand>) {
        self.scope.graph.nodes.push(Node::new(op, outputs, inputs, self.line));
    }

    fn emit(&mut self, op: Op, inputs: Vec<Operand>) -> Operand {
        self.emit_with(op, inputs, Vec::new())
    }

    fn emit_with(&mut self, op: Op, mut inputs: Vec<Operand>, keywords: Vec<(Rc<str>, Operand)>) -> Operand {
        let output = self.scope.graph.fresh_register();
        let (keywords, values): (_, Vec<_>) = keywords.into_iter().unzip();
        inputs.extend(values);
        self.scope.graph.nodes.push(Node { op, outputs: vec![output], inputs, keywords, line: self.line });
        Operand::Register(output)
    }

    fn call_method(&mut self, owner: Operand, name: &str, mut arguments: Vec<Operand>) -> Operand {
        arguments.insert(0, self.emit(Op::GetAttr, vec![owner, name.into()]));
        self.emit(Op::Call, arguments)
    }

    fn call_library(&mut self, name: &str, arguments: Vec<Operand>) -> Operand {
        self.call_method(LIBRARY_NAMESPACE.into(), name, arguments)
    }

    fn load(&mut self, name: &str) -> Answer<Operand> {
        let namespace = self.scope.namespace.as_ref().filter(|(_, names)| names.contains(name));
        Ok(match (self.scope.variables.get(name).cloned(), namespace) {
            (Some(Variable { value, maybe_unbound: false }), None) => value,
            (Some(variable), None) => self.emit(Op::Bound, vec![variable.value, name.into()]),
            _ => {
                let owner = namespace.map_or_else(|| self.globals.clone().into(), |(owner, _)| owner.clone());
                self.emit(Op::GetAttr, vec![owner, self.attribute_name(name)?])
            }
        })
    }

    fn store(&mut self, name: &str, value: Operand) -> Answer<()> {
        if let Some((owner, names)) = &mut self.scope.namespace {
            names.insert(name.to_owned());
            let owner = owner.clone();
            self.emit(Op::SetAttr, vec![owner, self.attribute_name(name)?, value]);
        } else if self.scope.shared.iter().any(|shared| shared == name) {
            self.emit(Op::SetAttr, vec![self.globals.clone().into(), self.attribute_name(name)?, value]);
        } else if self.scope.captured.contains(name) {
            return Err(outside(format_args!("assigning to `{name}` after a nested function captured it")));
        } else {
            self.scope.variables.insert(name.to_owned(), Variable::bound(value));
        }
        Ok(())
    }

    /// Adds the current graph to the program, and goes back to the `outer` scope.
    fn finish_graph(&mut self, outer: Scope) -> Answer<usize> {
        self.push(Op::Return, Vec::new(), vec![Item::None.into()]);
        let mut graph = std::mem::replace(&mut self.scope, outer).graph;
        graph.link()?;
        self.program.graphs.push(Rc::new(graph));
        Ok(self.program.graphs.len() - 1)
    }
}
