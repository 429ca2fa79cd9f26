//! Branches and loops, as blocks whose outputs are the variables that they assign.

use super::syntax::Syntax;
use super::{Compiler, Variable, outside};
use crate::script::graph::{Op, Operand, Register};
use crate::script::heap::Item;
use crate::value::Answer;

/// A `block` or `loop`. Its outputs are its label, any extra values, then one for each name.
#[derive(Clone)]
pub(super) struct Label {
    pub outputs: Vec<Register>,
    names: Vec<String>,
}

pub(super) type Body<'b, 'c> = &'b mut dyn FnMut(&mut Compiler<'c>) -> Answer<()>;

impl<'c> Compiler<'c> {
    pub(super) fn label(&mut self, extra: usize, names: &[String]) -> Label {
        let outputs = (0..=extra + names.len()).map(|_| self.scope.graph.fresh_register()).collect();
        Label { outputs, names: names.to_vec() }
    }

    fn values(&self, label: &Label, mut extra: Vec<Operand>) -> Vec<Operand> {
        extra.extend(label.names.iter().map(|name| self.scope.variables[name].value.clone()));
        extra
    }

    pub(super) fn jump(&mut self, label: &Label, mut extra: Vec<Operand>) {
        extra.insert(0, Operand::Register(label.outputs[0]));
        self.push(Op::Jump, Vec::new(), self.values(label, extra));
    }

    fn arrive(&mut self, label: &Label) {
        for (name, register) in label.names.iter().rev().zip(label.outputs.iter().rev()) {
            self.scope.variables[name].value = Operand::Register(*register);
        }
    }

    /// Compiles a body whose assignments are not seen after it.
    pub(super) fn nested(
        &mut self,
        op: Op,
        outputs: Vec<Register>,
        inputs: Vec<Operand>,
        body: Body<'_, 'c>,
    ) -> Answer<()> {
        let variables = self.scope.variables.clone();
        self.push(op, outputs, inputs);
        body(self)?;
        self.push(Op::End, Vec::new(), Vec::new());
        self.scope.variables = variables;
        Ok(())
    }

    pub(super) fn block(&mut self, label: &Label, body: Body<'_, 'c>) -> Answer<()> {
        self.nested(Op::Block, label.outputs.clone(), Vec::new(), body)?;
        self.arrive(label);
        Ok(())
    }

    /// Compiles a body that runs if the value is true, or if it is false.
    pub(super) fn when(&mut self, value: Operand, wanted: bool, body: Body<'_, 'c>) -> Answer<()> {
        let mut holds = self.emit(Op::Truth, vec![value]);
        if !wanted {
            holds = self.emit(Op::Is, vec![holds, false.into()]);
        }
        self.nested(Op::If, Vec::new(), vec![holds], body)
    }

    /// The value of `branch(true)` if the condition holds, else that of `branch(false)`.
    pub(super) fn choose(
        &mut self,
        condition: Operand,
        branch: &mut dyn FnMut(&mut Self, bool) -> Answer<Operand>,
    ) -> Answer<Operand> {
        let label = self.label(1, &[]);
        let mut take =
            |this: &mut Self, holds| branch(this, holds).map(|value| this.jump(&label, vec![value]));
        self.block(&label, &mut |this| {
            this.when(condition.clone(), true, &mut |this| take(this, true))?;
            take(this, false)
        })?;
        Ok(Operand::Register(label.outputs[1]))
    }

    pub(super) fn variables_of(&self, statement: Syntax) -> Vec<String> {
        let mut names = statement.assigned();
        names.retain(|name| self.scope.namespace.is_none() && !self.scope.shared.contains(name));
        names
    }

    pub(super) fn if_statement(&mut self, statement: Syntax) -> Answer<()> {
        let label = self.label(0, &self.variables_of(statement));
        self.block(&label, &mut |this| {
            for clause in [statement].into_iter().chain(statement.fields("alternative")) {
                let Some(condition) = clause.optional("condition") else {
                    this.body(clause.field("body")?);
                    break;
                };
                let condition = this.expression(condition)?;
                this.when(condition, true, &mut |this| {
                    this.body(clause.field("consequence")?);
                    this.jump(&label, Vec::new());
                    Ok(())
                })?;
            }
            this.jump(&label, Vec::new());
            Ok(())
        })
    }

    /// A loop that counts its turns. `turn` gets the count and the label that ends the loop.
    fn repeat(
        &mut self,
        names: &[String],
        turn: &mut dyn FnMut(&mut Self, Operand, &Label) -> Answer<()>,
    ) -> Answer<()> {
        let (done, again, next) = (self.label(0, names), self.label(1, names), self.label(0, names));
        let count = Operand::Register(again.outputs[1]);
        self.scope.loops.push((done.clone(), next.clone(), self.scope.managers.len()));
        let changing = self.scope.changing.len();
        self.scope.changing.extend_from_slice(names);
        self.block(&done, &mut |this| {
            let first = this.values(&again, vec![0.into()]);
            this.nested(Op::Loop, again.outputs.clone(), first, &mut |this| {
                this.arrive(&again);
                this.block(&next, &mut |this| {
                    turn(this, count.clone(), &done).map(|()| this.jump(&next, Vec::new()))
                })?;
                let count = this.emit(Op::Add, vec![count.clone(), 1.into()]);
                this.jump(&again, vec![count]);
                Ok(())
            })
        })?;
        self.scope.changing.truncate(changing);
        self.scope.loops.pop();
        Ok(())
    }

    pub(super) fn loop_statement(&mut self, statement: Syntax) -> Answer<()> {
        if statement.optional("alternative").is_some() {
            return Err(outside("`else` after a loop"));
        }
        let (names, body) = (self.variables_of(statement), statement.field("body")?);
        let Some(condition) = statement.optional("condition") else {
            let source = self.source(statement.field("right")?)?;
            return self.for_each(&source, &names, &mut |this, item| {
                this.assign(statement.field("left")?, item).map(|()| this.body(body))
            });
        };
        self.repeat(&names, &mut |this, _, done| {
            let condition = this.expression(condition)?;
            this.when(condition, false, &mut |this| {
                this.jump(done, Vec::new());
                Ok(())
            })?;
            this.body(body);
            Ok(())
        })
    }

    pub(super) fn leave_turn(&mut self, statement: Syntax) -> Answer<()> {
        let (done, next, managers) = self.scope.loops.last().ok_or_else(|| statement.unsupported())?.clone();
        self.exit_managers(managers);
        self.jump(if statement.kind() == "break_statement" { &done } else { &next }, Vec::new());
        Ok(())
    }

    /// `enumerate` and `zip` become part of the loop, so they see changes to a list as Python's do.
    pub(super) fn source(&mut self, iterable: Syntax) -> Answer<Source> {
        if let (Some(function), Some(arguments)) =
            (iterable.optional("function"), iterable.optional("arguments"))
            && arguments.kind() == "argument_list"
            && !self.is_shadowed(function.text())
        {
            let arguments = arguments.children();
            let plain = |argument: &Syntax| {
                argument.kind() != "keyword_argument" && !argument.text().starts_with('*')
            };
            if arguments.iter().all(plain)
                && matches!((function.text(), arguments.len()), ("enumerate", 1) | ("zip", 1..))
            {
                let mut parts: Vec<_> =
                    (function.text() == "enumerate").then_some(Source::Count).into_iter().collect();
                for argument in arguments {
                    parts.push(self.source(argument)?);
                }
                return Ok(Source::Together(parts));
            }
        }
        let iterable = self.expression(iterable)?;
        Ok(Source::Sequence(self.emit(Op::Iter, vec![iterable])))
    }

    fn is_shadowed(&self, name: &str) -> bool {
        self.scope.variables.contains_key(name) || self.top_level.iter().any(|other| other == name)
    }

    fn next_item(&mut self, source: &Source, count: &Operand, done: &Label) -> Answer<Operand> {
        Ok(match source {
            Source::Count => count.clone(),
            Source::Sequence(sequence) => {
                let length = self.emit(Op::Len, vec![sequence.clone()]);
                let exhausted = self.emit(Op::Le, vec![length, count.clone()]);
                self.nested(Op::If, Vec::new(), vec![exhausted], &mut |this| {
                    this.jump(done, Vec::new());
                    Ok(())
                })?;
                self.emit(Op::GetItem, vec![sequence.clone(), count.clone()])
            }
            Source::Together(parts) => {
                let items =
                    parts.iter().map(|part| self.next_item(part, count, done)).collect::<Answer<_>>()?;
                self.emit(Op::Tuple, items)
            }
        })
    }

    pub(super) fn for_each(
        &mut self,
        source: &Source,
        names: &[String],
        body: &mut dyn FnMut(&mut Self, Operand) -> Answer<()>,
    ) -> Answer<()> {
        self.repeat(names, &mut |this, count, done| {
            let item = this.next_item(source, &count, done)?;
            body(this, item)
        })
    }

    pub(super) fn with_statement(&mut self, statement: Syntax) -> Answer<()> {
        let outer = self.scope.managers.len();
        for item in statement.children()[0].children() {
            let value = item.field("value")?;
            let alias = value.optional("alias");
            let manager = self.expression(alias.map_or(value, |_| value.children()[0]))?;
            let entered = self.call_method(manager.clone(), "__enter__", Vec::new());
            self.scope.managers.push(manager);
            if let Some(alias) = alias {
                self.assign(alias.only_child()?, entered)?;
            }
        }
        self.body(statement.field("body")?);
        self.exit_managers(outer);
        self.scope.managers.truncate(outer);
        Ok(())
    }

    /// Leaves all `with` blocks but the outermost few.
    pub(super) fn exit_managers(&mut self, kept: usize) {
        for manager in self.scope.managers.clone().into_iter().skip(kept).rev() {
            self.call_method(manager, "__exit__", vec![Item::None.into(); 3]);
        }
    }

    pub(super) fn declare(&mut self, names: Vec<String>) {
        for name in names {
            self.scope.variables.entry(name).or_insert(Variable::UNBOUND);
        }
    }
}

pub(super) enum Source {
    Count,
    Sequence(Operand),
    Together(Vec<Source>),
}
