//! Functions, lambdas and classes.

use std::collections::HashSet;

use super::syntax::Syntax;
use super::{Compiler, Scope, Variable, outside};
use crate::script::graph::{Graph, Op, Operand};
use crate::script::heap::{Item, LIBRARY_NAMESPACE};
use crate::value::Answer;

/// A class that defines any other special method might expect Python to call it where graphs do not.
const SPECIAL_METHODS: [&str; 16] = [
    "__init__",
    "__post_init__",
    "__call__",
    "__len__",
    "__getitem__",
    "__enter__",
    "__exit__",
    "__repr__",
    "__str__",
    "__constants__",
    "__contains__",
    "__setitem__",
    "__slots__",
    "__doc__",
    "__getstate__",
    "__setstate__",
];

impl Compiler<'_> {
    pub(super) fn definition(&mut self, statement: Syntax) -> Answer<()> {
        let definition = statement.optional("definition").unwrap_or(statement);
        let mut decorators = Vec::new();
        for decorator in statement.children().into_iter().filter(|child| child.kind() == "decorator") {
            decorators.push(self.expression(decorator.only_child()?)?);
        }
        let name = definition.field("name")?.text();
        let is_class = definition.kind() == "class_definition";
        let mut value =
            if is_class { self.class(definition, name)? } else { self.function(definition, name)? };
        for decorator in decorators.into_iter().rev() {
            value = self.emit(Op::Call, vec![decorator, value]);
        }
        self.store(name, value)
    }

    fn class(&mut self, definition: Syntax, name: &str) -> Answer<Operand> {
        let body = definition.field("body")?;
        let base = match definition.optional("superclasses").map(Syntax::children).as_deref() {
            None | Some([]) if self.in_library() && name == "object" => Item::None.into(),
            None | Some([]) => self.emit(Op::GetAttr, vec![LIBRARY_NAMESPACE.into(), "object".into()]),
            Some([base]) => self.expression(*base)?,
            Some(bases) => {
                let bases = bases.iter().map(|base| self.expression(*base)).collect::<Answer<_>>()?;
                self.call_library(".one_base", bases)
            }
        };
        let class = self.emit(Op::Object, vec![base.clone()]);
        let shown = if self.in_library() { name.trim_start_matches('_') } else { name };
        self.emit(Op::SetAttr, vec![class.clone(), "__name__".into(), shown.into()]);
        if !self.in_library() {
            let unknown = |name: &String| name.starts_with("__") && !SPECIAL_METHODS.contains(&name.as_str());
            let special = body.assigned().into_iter().find(unknown);
            let special = special.map_or(Item::None.into(), |name| name.as_str().into());
            let fields = self.emit(Op::Tuple, annotated(body));
            self.call_library(".begin_class", vec![class.clone(), base.clone(), fields, special]);
        }
        let namespace = self.scope.namespace.replace((class.clone(), HashSet::new()));
        let outer_class = self.scope.class.replace(shown.to_owned());
        let variables = self.scope.variables.clone();
        // Methods capture the base like any variable.
        self.scope.variables.insert("super".to_owned(), Variable::bound(base));
        self.body(body);
        (self.scope.namespace, self.scope.class, self.scope.variables) = (namespace, outer_class, variables);
        if !self.in_library() {
            self.set_line(definition);
            self.call_library(".end_class", vec![class.clone()]);
        }
        Ok(class)
    }

    pub(super) fn function(&mut self, definition: Syntax, name: &str) -> Answer<Operand> {
        let body = definition.field("body")?;
        let Signature { mut graph, names, defaults } = self.signature(definition)?;
        let (mut locals, shared) = (body.assigned(), body.declared_global());
        locals.retain(|name| !shared.contains(name));
        let mut mentioned = Vec::new();
        body.mentioned(&mut mentioned);
        let is_own = |name: &String| names.contains(name) || locals.contains(name) || shared.contains(name);
        let outer =
            self.scope.variables.keys().filter(|name| mentioned.contains(&name.as_str()) && !is_own(name));
        let captured: Vec<String> = outer.cloned().collect();
        let mut inputs = Vec::new();
        for name in &captured {
            if self.scope.changing.contains(name) {
                return Err(outside(format_args!("capturing `{name}`, which a loop changes,")));
            }
            let variable = self.scope.variables[name].value.clone();
            inputs.push(self.emit(Op::Bound, vec![variable, name.as_str().into()]));
            self.scope.captured.insert(name.clone());
        }

        let class = self.scope.class.clone().filter(|_| self.scope.namespace.is_some());
        graph.name = class.as_ref().map_or_else(|| name.to_owned(), |class| format!("{class}.{name}"));
        graph.parameters.splice(0..0, captured.iter().map(|name| format!(".{name}").into()));
        graph.positional += captured.len();
        graph.registers = graph.inputs();
        let receiver = names.first().filter(|_| class.is_some()).cloned();
        let numbered = captured.into_iter().chain(names).zip(0..);
        let variables =
            numbered.map(|(name, index)| (name, Variable::bound(Operand::Register(index)))).collect();
        let outer = std::mem::replace(
            &mut self.scope,
            Scope { graph, variables, shared, class, receiver, ..Scope::default() },
        );
        self.declare(locals);
        self.recovering(definition, &mut |this| this.function_body(definition, body));
        let graph = self.finish_graph(outer)?;
        self.set_line(definition);
        inputs.insert(0, graph.into());
        Ok(self.emit_with(Op::Closure, inputs, defaults))
    }

    fn function_body(&mut self, definition: Syntax, body: Syntax) -> Answer<()> {
        // These change what the whole function means, wherever they stand.
        let mut obstacle = definition.has_token("async").then_some(definition);
        body.walk(&mut |part| {
            let kinds = ["yield", "nonlocal_statement", "named_expression"];
            obstacle = obstacle.or(kinds.contains(&part.kind()).then_some(part));
            true
        });
        if let Some(obstacle) = obstacle {
            self.set_line(obstacle);
            return Err(obstacle.unsupported());
        }
        if definition.kind() == "lambda" {
            let value = self.expression(body)?;
            self.push(Op::Return, Vec::new(), vec![value]);
        } else {
            self.body(body);
        }
        Ok(())
    }

    fn signature(&mut self, definition: Syntax) -> Answer<Signature> {
        let mut signature = Signature::default();
        let (mut variadic, mut keywords_only) = (Vec::new(), false);
        for parameter in definition.optional("parameters").map(Syntax::children).unwrap_or_default() {
            let untyped =
                if parameter.kind() == "typed_parameter" { parameter.children()[0] } else { parameter };
            let name = untyped.optional("name").unwrap_or(untyped);
            let graph = &mut signature.graph;
            match name.kind() {
                "positional_separator" => {
                    // A name with a dot is no keyword.
                    graph.parameters.iter_mut().for_each(|name| *name = format!(".{name}").into());
                    signature.defaults.iter_mut().for_each(|(name, _)| *name = format!(".{name}").into());
                }
                "keyword_separator" => keywords_only = true,
                "list_splat_pattern" if !keywords_only && variadic.is_empty() => {
                    (graph.more_positional, keywords_only) = (true, true);
                    variadic.push(name.only_child()?.text().to_owned());
                }
                "dictionary_splat_pattern" if !graph.more_keywords => {
                    graph.more_keywords = true;
                    variadic.push(name.only_child()?.text().to_owned());
                }
                "identifier" => {
                    graph.parameters.push(name.text().into());
                    graph.positional += usize::from(!keywords_only);
                    signature.names.push(name.text().to_owned());
                    if let Some(default) = parameter.optional("value") {
                        signature.defaults.push((name.text().into(), self.expression(default)?));
                    }
                }
                _ => return Err(parameter.unsupported()),
            }
        }
        signature.names.extend(variadic);
        Ok(signature)
    }

    /// `super().name`, or `None` if the attribute is anything else's.
    pub(super) fn inherited(&mut self, attribute: Syntax) -> Answer<Option<Operand>> {
        let owner = attribute.field("object")?;
        if owner.optional("function").is_none_or(|function| function.text() != "super") {
            return Ok(None);
        }
        let (Some(class), Some(receiver)) = (self.scope.class.clone(), self.scope.receiver.clone()) else {
            return Err(outside("`super` outside a method"));
        };
        let arguments: Vec<_> = owner.field("arguments")?.children().into_iter().map(Syntax::text).collect();
        if !arguments.is_empty() && arguments != [&class, &receiver] {
            return Err(owner.unsupported());
        }
        let inputs = vec![self.load("super")?, self.attribute_name(attribute.field("attribute")?.text())?];
        let inputs = vec![self.emit(Op::GetAttr, inputs), self.load(&receiver)?];
        Ok(Some(self.emit(Op::Bind, inputs)))
    }
}

#[derive(Default)]
struct Signature {
    graph: Graph,
    /// In the order of their registers.
    names: Vec<String>,
    defaults: Vec<(std::rc::Rc<str>, Operand)>,
}

/// The names that a class annotates: a dataclass's fields.
fn annotated(body: Syntax) -> Vec<Operand> {
    let assignments = body.children().into_iter().flat_map(Syntax::children);
    let typed = assignments.filter(|part| part.kind() == "assignment" && part.optional("type").is_some());
    typed.filter_map(|part| Some(part.optional("left")?.text().into())).collect()
}
