//! A statement at a file's top level, or in a class there, is skipped if it turns out to be outside the subset.
//! What it would have set is marked as missing, so it stops only the code that needs it.

use super::Compiler;
use super::control::Body;
use super::syntax::Syntax;
use crate::script::graph::{Op, Operand};
use crate::script::heap::Item;
use crate::value::Answer;

/// The name that `a.b[0].c()` starts with.
fn root_name<'a>(syntax: Syntax<'a>) -> Option<&'a str> {
    match syntax.kind() {
        "identifier" => Some(syntax.text()),
        _ => root_name(["object", "value", "function"].into_iter().find_map(|field| syntax.optional(field))?),
    }
}

impl<'c> Compiler<'c> {
    pub(super) fn guarded_statement(&mut self, statement: Syntax) {
        self.recovering(statement, &mut |this| match statement.kind() {
            // These are skipped name by name.
            "import_statement" | "import_from_statement" => this.import(statement),
            _ if !this.scope.may_skip => this.statement(statement),
            _ => this.skipping_if_unsupported(&statement.assigned(), Some(statement), &mut |this| {
                this.recovering(statement, &mut |this| this.statement(statement));
                Ok(())
            }),
        });
    }

    pub(super) fn skipping_if_unsupported(
        &mut self,
        names: &[String],
        statement: Option<Syntax>,
        body: Body<'_, 'c>,
    ) -> Answer<()> {
        if !self.scope.may_skip {
            return body(self);
        }
        let reason = self.attempt(body)?;
        self.when(reason.clone(), true, &mut |this| {
            let missing = this.call_library(".Missing", vec![reason.clone()]);
            // A name that Python mangles cannot be read either.
            names.iter().for_each(|name| drop(this.store(name, missing.clone())));
            statement.into_iter().try_for_each(|statement| this.mark_changed(statement, &missing))
        })
    }

    /// Gives the reason why the body is outside the subset, or none.
    fn attempt(&mut self, body: Body<'_, 'c>) -> Answer<Operand> {
        let label = self.label(1, &[]);
        self.nested(Op::Attempt, label.outputs.clone(), Vec::new(), &mut |this| {
            body(this).map(|()| this.jump(&label, vec![Item::None.into()]))
        })?;
        Ok(Operand::Register(label.outputs[1]))
    }

    /// Marks what the statement would have changed in place, as in `a.b = ...`, `a[0] = ...` and `a.update(...)`.
    fn mark_changed(&mut self, statement: Syntax, missing: &Operand) -> Answer<()> {
        let mut places = Vec::new();
        statement.walk(&mut |part| {
            match part.kind() {
                "assignment" | "augmented_assignment" => places.extend(part.optional("left")),
                "expression_statement" => {
                    places.extend(part.children().into_iter().filter(|it| it.kind() == "call"))
                }
                _ => {}
            }
            !part.kind().ends_with("_definition") && part.kind() != "call"
        });
        for place in places.into_iter().filter(|place| place.kind() != "identifier") {
            if place.kind() == "attribute" && !place.text().contains(['(', '[']) {
                self.attempt(&mut |this| {
                    this.recovering(place, &mut |this| this.assign(place, missing.clone()));
                    Ok(())
                })?;
            } else if let Some(name) = root_name(place) {
                self.call_library(
                    ".mark_changed",
                    vec![self.globals.clone().into(), name.into(), missing.clone()],
                );
            }
        }
        Ok(())
    }
}
