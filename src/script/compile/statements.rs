//! Statements.

use super::Compiler;
use super::syntax::Syntax;
use crate::script::files::LINES_PER_FILE;
use crate::script::graph::{Op, Operand};
use crate::script::heap::Item;
use crate::value::Answer;

impl Compiler<'_> {
    pub(super) fn set_line(&mut self, syntax: Syntax) {
        self.line = if self.in_library() { 0 } else { self.file * LINES_PER_FILE + syntax.line() };
    }

    pub(super) fn body(&mut self, block: Syntax) {
        block.children().into_iter().for_each(|statement| self.guarded_statement(statement));
    }

    /// If `compile` fails, puts a `fail` node in place of what it made.
    pub(super) fn recovering(&mut self, syntax: Syntax, compile: &mut dyn FnMut(&mut Self) -> Answer<()>) {
        let scope = &self.scope;
        let (nodes, loops, managers) = (scope.graph.nodes.len(), scope.loops.len(), scope.managers.len());
        self.set_line(syntax);
        if let Err(fault) = compile(self) {
            self.scope.graph.nodes.truncate(nodes);
            self.scope.loops.truncate(loops);
            self.scope.managers.truncate(managers);
            self.push(Op::Fail, Vec::new(), vec!["unsupported".into(), fault.message.as_str().into()]);
        }
    }

    pub(super) fn statement(&mut self, statement: Syntax) -> Answer<()> {
        match statement.kind() {
            _ if statement.has_token("async") => return Err(statement.unsupported()),
            "pass_statement" | "future_import_statement" | "global_statement" => {}
            "expression_statement" => {
                for expression in statement.children() {
                    match expression.kind() {
                        "assignment" => self.assignment(expression)?,
                        "augmented_assignment" => self.augmented_assignment(expression)?,
                        "string" if !expression.has_token("interpolation") => {}
                        _ => drop(self.expression(expression)?),
                    }
                }
            }
            "return_statement" if self.scope.namespace.is_none() => {
                let value = statement.children().first().map(|value| self.expression(*value)).transpose()?;
                self.exit_managers(0);
                self.push(Op::Return, Vec::new(), vec![value.unwrap_or(Item::None.into())]);
            }
            "assert_statement" => {
                let parts = statement.children();
                let condition = self.expression(parts[0])?;
                self.when(condition, false, &mut |this| {
                    let message = parts.get(1).map(|message| this.message(*message)).transpose()?;
                    let error = this.call_library("AssertionError", message.into_iter().collect());
                    this.raise(error);
                    Ok(())
                })?;
            }
            "raise_statement" => {
                let error =
                    self.message(*statement.children().first().ok_or_else(|| statement.unsupported())?)?;
                self.raise(error);
            }
            "if_statement" => self.if_statement(statement)?,
            "for_statement" | "while_statement" => self.loop_statement(statement)?,
            "break_statement" | "continue_statement" => self.leave_turn(statement)?,
            "with_statement" => self.with_statement(statement)?,
            "function_definition" | "class_definition" | "decorated_definition" => {
                self.definition(statement)?
            }
            "try_statement" => self.try_statement(statement)?,
            "delete_statement" => self.delete(statement.only_child()?)?,
            _ => return Err(statement.unsupported()),
        }
        Ok(())
    }

    fn raise(&mut self, error: Operand) {
        let message = self.call_library(".describe_error", vec![error]);
        self.push(Op::Fail, Vec::new(), vec!["rejected".into(), message]);
    }

    fn delete(&mut self, target: Syntax) -> Answer<()> {
        match target.kind() {
            "expression_list" => target.children().into_iter().try_for_each(|one| self.delete(one)),
            "identifier" if self.scope.namespace.is_some() => {
                let reason = format!("`{}` was deleted", target.text());
                let missing = self.call_library(".Missing", vec![reason.as_str().into()]);
                self.store(target.text(), missing)
            }
            "identifier" if self.scope.variables.contains_key(target.text()) => {
                self.store(target.text(), Item::Unbound.into())?;
                self.scope.variables[target.text()].maybe_unbound = true;
                Ok(())
            }
            "subscript" => {
                let mut place = self.place(target)?;
                self.call_method(place.remove(0), "pop", place);
                Ok(())
            }
            _ => Err(target.unsupported()),
        }
    }

    fn assignment(&mut self, mut assignment: Syntax) -> Answer<()> {
        let mut targets = vec![assignment.field("left")?];
        while let Some(right) = assignment.optional("right") {
            if right.kind() != "assignment" {
                let value = self.assigned_value(right, targets[0])?;
                return targets.into_iter().try_for_each(|target| self.assign(target, value.clone()));
            }
            targets.push(right.field("left")?);
            assignment = right;
        }
        Ok(())
    }

    /// The operands of the `getattr` or `getitem` that reads this.
    pub(super) fn place(&mut self, syntax: Syntax) -> Answer<Vec<Operand>> {
        if syntax.kind() == "attribute" {
            let owner = self.expression(syntax.field("object")?)?;
            return Ok(vec![owner, self.attribute_name(syntax.field("attribute")?.text())?]);
        }
        let container = self.expression(syntax.field("value")?)?;
        let keys = syntax.fields("subscript");
        let key =
            if syntax.has_token(",") { self.sequence(Op::Tuple, &keys)? } else { self.expression(keys[0])? };
        Ok(vec![container, key])
    }

    pub(super) fn assign(&mut self, target: Syntax, value: Operand) -> Answer<()> {
        match target.kind() {
            "identifier" => self.store(target.text(), value)?,
            kind @ ("attribute" | "subscript") => {
                let inputs = [self.place(target)?, vec![value]].concat();
                self.emit(if kind == "attribute" { Op::SetAttr } else { Op::SetItem }, inputs);
            }
            "tuple_pattern" if !target.has_token(",") => self.assign(target.only_child()?, value)?,
            "list_splat_pattern" => self.assign(target.only_child()?, value)?,
            "pattern_list" | "tuple_pattern" | "list_pattern" => {
                let parts = target.children();
                let mut items = self.emit(Op::Iter, vec![value]);
                if let Some(star) = parts.iter().position(|part| part.kind() == "list_splat_pattern") {
                    let after = parts.len() - star - 1;
                    items = self.call_library(".gather_middle", vec![items, star.into(), after.into()]);
                }
                let outputs: Vec<_> = parts.iter().map(|_| self.scope.graph.fresh_register()).collect();
                self.push(Op::Unpack, outputs.clone(), vec![items]);
                for (part, output) in parts.into_iter().zip(outputs) {
                    self.assign(part, Operand::Register(output))?;
                }
            }
            _ => return Err(target.unsupported()),
        }
        Ok(())
    }

    fn augmented_assignment(&mut self, assignment: Syntax) -> Answer<()> {
        let target = assignment.field("left")?;
        let operator = assignment.field("operator")?.text().trim_end_matches('=');
        let op = super::expressions::arithmetic(operator).ok_or_else(|| assignment.unsupported())?;
        let update = |this: &mut Self, old| -> Answer<Operand> {
            let right = this.expression(assignment.field("right")?)?;
            Ok(this.emit_with(op, vec![old, right], vec![("inplace".into(), true.into())]))
        };
        let (get, set) = match target.kind() {
            "attribute" => (Op::GetAttr, Op::SetAttr),
            "subscript" => (Op::GetItem, Op::SetItem),
            _ => {
                let old = self.expression(target)?;
                let new = update(self, old)?;
                return self.assign(target, new);
            }
        };
        let mut place = self.place(target)?;
        let old = self.emit(get, place.clone());
        place.push(update(self, old)?);
        self.emit(set, place);
        Ok(())
    }
}
