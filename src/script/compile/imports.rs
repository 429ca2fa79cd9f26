//! Imports, and `try` around them. The library finds what they name when they run.

use super::syntax::{self, Syntax};
use super::{Compiler, outside};
use crate::script::graph::{Op, Operand};
use crate::value::Answer;

/// One name of an import statement.
struct Import<'a> {
    /// The number of leading dots.
    level: usize,
    /// With `from`, the last is what is taken from the module that the others name. It may be `*`.
    names: Vec<&'a str>,
    is_from: bool,
    alias: Option<&'a str>,
}

fn imports_of<'a>(statement: Syntax<'a>) -> Vec<Import<'a>> {
    if !matches!(statement.kind(), "import_statement" | "import_from_statement") {
        return Vec::new();
    }
    let from = statement.optional("module_name").map(Syntax::text);
    let module = from.unwrap_or_default().trim_start_matches(['.', ' ']);
    let level = from.map_or(0, |from| from[..from.len() - module.len()].matches('.').count());
    let star = statement.children().into_iter().filter(|child| child.kind() == "wildcard_import");
    let each = statement.fields("name").into_iter().chain(star).map(|imported| {
        let own = imported.optional("name").unwrap_or(imported).text();
        let names = module.split('.').chain(own.split('.')).map(str::trim).filter(|name| !name.is_empty());
        Import {
            level,
            names: names.collect(),
            is_from: from.is_some(),
            alias: imported.optional("alias").map(Syntax::text),
        }
    });
    each.collect()
}

/// The number of leading dots and the dotted names of each import in a file.
pub(in crate::script) fn imports_in(source: &str) -> Vec<(usize, Vec<String>)> {
    let (Ok(tree), mut found) = (syntax::parse(source, ""), Vec::new()) else { return Vec::new() };
    Syntax::root(&tree, source).walk(&mut |part| {
        let each = imports_of(part).into_iter();
        found.extend(each.map(|it| (it.level, it.names.into_iter().map(str::to_owned).collect())));
        true
    });
    found
}

impl Compiler<'_> {
    fn ask_about(&mut self, function: &str, import: &Import) -> Operand {
        let head = [self.file.into(), import.level.into()];
        self.call_library(
            function,
            head.into_iter().chain(import.names.iter().map(|&name| name.into())).collect(),
        )
    }

    pub(super) fn import(&mut self, statement: Syntax) -> Answer<()> {
        for import in imports_of(statement) {
            let (function, name) = match (import.is_from, import.alias, &import.names[..]) {
                (true, _, [.., "*"]) => (".import_all", None),
                (true, alias, [.., last]) | (false, alias @ Some(_), [.., last]) => {
                    (".import_from", alias.or(Some(last)))
                }
                (false, _, [first, ..]) => (".import", Some(*first)),
                _ => return Err(statement.unsupported()),
            };
            self.skipping_if_unsupported(&Vec::from_iter(name.map(str::to_owned)), None, &mut |this| {
                let found = this.ask_about(function, &import);
                match name {
                    Some(name) => this.store(name, found)?,
                    None => drop(this.call_library(".take_names", vec![this.globals.clone().into(), found])),
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Graphs catch nothing. But whether an import will fail can be asked beforehand.
    pub(super) fn try_statement(&mut self, statement: Syntax) -> Answer<()> {
        let (body, clauses) = (statement.field("body")?, statement.children());
        let block_of =
            |clause: &Syntax<'_>| clause.children().iter().rposition(|child| child.kind() == "block");
        let catches_it = |clause: &&Syntax| {
            let (mut caught, parts) = (Vec::new(), clause.children());
            parts[..block_of(clause).unwrap_or(0)].iter().for_each(|part| part.mentioned(&mut caught));
            let wide = ["ImportError", "ModuleNotFoundError", "Exception", "BaseException"];
            clause.kind() == "except_clause"
                && (caught.is_empty() || caught.iter().any(|name| wide.contains(name)))
        };
        let has_import = body.children().into_iter().any(|inner| !imports_of(inner).is_empty());
        let handler = clauses.iter().find(catches_it).filter(|_| has_import);
        let handler = *handler.ok_or_else(|| outside("`try:` around anything but an import"))?;
        let run = |this: &mut Self, kind: &str, only: Option<Syntax>| {
            let chosen = only.or(clauses.iter().copied().find(|clause| clause.kind() == kind));
            chosen.and_then(|clause| clause.children().pop()).into_iter().for_each(|block| this.body(block));
        };

        let names = self.variables_of(statement);
        let (done, failed) = (self.label(0, &names), self.label(0, &names));
        self.block(&done, &mut |this| {
            this.block(&failed, &mut |this| {
                for inner in body.children() {
                    for import in imports_of(inner) {
                        let is_there = this.ask_about(".is_installed", &import);
                        this.when(is_there, false, &mut |this| {
                            this.jump(&failed, Vec::new());
                            Ok(())
                        })?;
                    }
                    this.guarded_statement(inner);
                }
                run(this, "else_clause", None);
                this.jump(&done, Vec::new());
                Ok(())
            })?;
            let alias = handler.optional("alias").or_else(|| handler.children().first()?.optional("alias"));
            for name in alias.into_iter().flat_map(Syntax::targets) {
                let error = this.emit(
                    Op::GetAttr,
                    vec![crate::script::heap::LIBRARY_NAMESPACE.into(), "ImportError".into()],
                );
                let error = this.emit(Op::Call, vec![error]);
                this.store(&name, error)?;
            }
            run(this, "", Some(handler));
            this.jump(&done, Vec::new());
            Ok(())
        })?;
        run(self, "finally_clause", None);
        Ok(())
    }
}
