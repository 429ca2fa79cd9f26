//! Comprehensions and generators.

use super::syntax::Syntax;
use super::{Compiler, outside};
use crate::script::graph::{Op, Operand};
use crate::value::Answer;

/// Functions that take all the items of a generator before anything else happens.
const TAKE_ALL: [&str; 17] = [
    "tuple",
    "list",
    "dict",
    "set",
    "sum",
    "sorted",
    "min",
    "max",
    "prod",
    "join",
    "extend",
    "update",
    "Size",
    "OrderedDict",
    "ModuleList",
    "ModuleDict",
    "ParameterList",
];

type After<'a, 'c> = &'a mut dyn FnMut(&mut Compiler<'c>, Operand) -> Answer<()>;

impl<'c> Compiler<'c> {
    /// An argument of the function `consumer`. A generator runs at once here, so it may stand only where Python
    /// too would compute the same items with nothing in between.
    pub(super) fn consumed(&mut self, syntax: Syntax, consumer: &str) -> Answer<Operand> {
        let mut inner = syntax;
        while matches!(inner.kind(), "list_splat" | "parenthesized_expression") {
            inner = inner.only_child()?;
        }
        if inner.kind() != "generator_expression" {
            return self.expression(syntax);
        }
        let items = match consumer {
            "next" | "any" | "all" => {
                let (label, items) = (self.label(0, &[]), self.emit(Op::List, vec![]));
                self.block(&label, &mut |this| {
                    this.collect(inner, &items, &mut |this, item| {
                        let decides = if consumer == "next" { true.into() } else { item };
                        this.when(decides, consumer != "all", &mut |this| {
                            this.jump(&label, Vec::new());
                            Ok(())
                        })
                    })?;
                    this.jump(&label, Vec::new());
                    Ok(())
                })?;
                items
            }
            _ if TAKE_ALL.contains(&consumer) => self.comprehension(inner)?,
            _ => return Err(outside(format_args!("giving `{consumer}` a generator, and not a list,"))),
        };
        Ok(self.call_library(".Iterator", vec![items]))
    }

    pub(super) fn comprehension(&mut self, syntax: Syntax) -> Answer<Operand> {
        let result =
            self.emit(if syntax.kind() == "dictionary_comprehension" { Op::Dict } else { Op::List }, vec![]);
        self.collect(syntax, &result, &mut |_, _| Ok(()))?;
        Ok(result)
    }

    /// Adds each item to `result`, and then gives it to `after`.
    fn collect(&mut self, syntax: Syntax, result: &Operand, after: After<'_, 'c>) -> Answer<()> {
        let clauses = syntax.children();
        if clauses.len() > 10 {
            return Err(syntax.unsupported());
        }
        self.clauses(&clauses[1..], clauses[0], result, after)
    }

    fn clauses(
        &mut self,
        clauses: &[Syntax],
        element: Syntax,
        result: &Operand,
        after: After<'_, 'c>,
    ) -> Answer<()> {
        let Some((clause, rest)) = clauses.split_first() else {
            let is_pair = element.kind() == "pair";
            let mut inputs = vec![result.clone()];
            for part in if is_pair { element.children() } else { vec![element] } {
                inputs.push(self.expression(part)?);
            }
            let item = inputs[1].clone();
            self.emit(if is_pair { Op::SetItem } else { Op::Append }, inputs);
            return after(self, item);
        };
        if clause.kind() == "if_clause" {
            let condition = self.expression(clause.only_child()?)?;
            return self.when(condition, true, &mut |this| this.clauses(rest, element, result, after));
        }
        let ([iterable], false) = (&clause.fields("right")[..], clause.has_token("async")) else {
            return Err(clause.unsupported());
        };
        let (source, target) = (self.source(*iterable)?, clause.field("left")?);
        self.for_each(&source, &[], &mut |this, item| {
            // Its variables are its own, even at the top level.
            let namespace = this.scope.namespace.take();
            let captured = std::mem::take(&mut this.scope.captured);
            this.scope.changing.extend(target.targets());
            let assigned = this.assign(target, item);
            this.scope.captured = captured;
            this.scope.namespace = namespace.map(|(owner, mut names)| {
                names.retain(|name| !target.targets().contains(name));
                (owner, names)
            });
            assigned.and_then(|()| this.clauses(rest, element, result, after))
        })
    }
}
