//! Expressions.

use super::strings::only_shows;
use super::syntax::Syntax;
use super::{Compiler, literals, outside};
use crate::script::graph::{Op, Operand};
use crate::script::heap::{Item, LIBRARY_NAMESPACE, TYPES};
use crate::value::Answer;

pub(super) fn arithmetic(operator: &str) -> Option<Op> {
    Some(match operator {
        "+" => Op::Add,
        "-" => Op::Sub,
        "*" => Op::Mul,
        "/" => Op::Div,
        "//" => Op::FloorDiv,
        "%" => Op::Mod,
        "**" => Op::Pow,
        "@" => Op::MatMul,
        "&" => Op::And,
        "|" => Op::Or,
        _ => return None,
    })
}

/// The parser may hang the star of `*a.b[1:]` on `a`, so the text decides.
fn is_starred(syntax: &Syntax) -> bool {
    syntax.text().starts_with('*')
}

impl Compiler<'_> {
    pub(super) fn expression(&mut self, syntax: Syntax) -> Answer<Operand> {
        let outer = self.line;
        self.set_line(syntax);
        let value = self.operation(syntax)?;
        self.line = outer;
        Ok(value)
    }

    fn operation(&mut self, syntax: Syntax) -> Answer<Operand> {
        Ok(match syntax.kind() {
            "identifier" => self.load(syntax.text())?,
            "none" => Item::None.into(),
            "true" | "false" => (syntax.kind() == "true").into(),
            "integer" | "float" => {
                literals::number(syntax.text()).ok_or_else(|| syntax.unsupported())?.into()
            }
            "ellipsis" => self.emit(Op::GetAttr, vec![LIBRARY_NAMESPACE.into(), "Ellipsis".into()]),
            "string" | "concatenated_string" => self.string(syntax)?,
            "parenthesized_expression" | "list_splat" => self.expression(syntax.only_child()?)?,
            "tuple" | "expression_list" | "pattern_list" => self.sequence(Op::Tuple, &syntax.children())?,
            "list" => self.sequence(Op::List, &syntax.children())?,
            "dictionary" => self.dictionary(&syntax.children(), false)?,
            "set" => {
                let items = self.sequence(Op::Tuple, &syntax.children())?;
                self.call_library("set", vec![items])
            }
            "list_comprehension" | "dictionary_comprehension" => self.comprehension(syntax)?,
            "lambda" => self.function(syntax, "lambda")?,
            "attribute" => self.attribute(syntax)?,
            "subscript" => {
                let place = self.place(syntax)?;
                self.emit(Op::GetItem, place)
            }
            "slice" => self.slice(syntax)?,
            "call" => self.call(syntax)?,
            "binary_operator" => self.binary(syntax)?,
            "unary_operator" | "not_operator" => self.unary(syntax)?,
            "comparison_operator" => {
                let operands = syntax.children();
                let first = self.expression(operands[0])?;
                self.comparisons(first, &syntax.fields("operators"), &operands[1..])?
            }
            "boolean_operator" | "conditional_expression" => self.conditional(syntax)?,
            _ => return Err(syntax.unsupported()),
        })
    }

    fn attribute(&mut self, syntax: Syntax) -> Answer<Operand> {
        if self.in_library() && syntax.text() == "vm.types" {
            return Ok(TYPES.into());
        }
        if let Some(inherited) = self.inherited(syntax)? {
            return Ok(inherited);
        }
        let place = self.place(syntax)?;
        Ok(self.emit(Op::GetAttr, place))
    }

    fn slice(&mut self, syntax: Syntax) -> Answer<Operand> {
        let mut bounds = vec![Item::None.into()];
        for token in syntax.tokens() {
            if token.kind() == ":" {
                bounds.push(Item::None.into());
            } else {
                bounds.pop();
                bounds.push(self.expression(token)?);
            }
        }
        Ok(self.call_library("slice", bounds))
    }

    fn binary(&mut self, syntax: Syntax) -> Answer<Operand> {
        let operands =
            vec![self.expression(syntax.field("left")?)?, self.expression(syntax.field("right")?)?];
        Ok(match syntax.field("operator")?.text() {
            "<<" => self.call_library(".shift_left", operands),
            "^" => self.call_library(".differ", operands),
            ">>" => self.call_library(".shift_right", operands),
            operator => self.emit(arithmetic(operator).ok_or_else(|| syntax.unsupported())?, operands),
        })
    }

    fn unary(&mut self, syntax: Syntax) -> Answer<Operand> {
        let value = self.expression(syntax.field("argument")?)?;
        Ok(match (syntax.optional("operator").map(Syntax::text), value.constant()) {
            (Some("-"), Some(Item::Int(number @ 0..))) => Item::Int(-number).into(),
            (Some("-"), _) => self.emit(Op::Neg, vec![value]),
            (Some("+"), _) => self.call_method(value, "__pos__", Vec::new()),
            (Some(_), _) => self.call_method(value, "__invert__", Vec::new()),
            (None, _) => self.negation(value),
        })
    }

    fn negation(&mut self, value: Operand) -> Operand {
        let holds = self.emit(Op::Truth, vec![value]);
        self.emit(Op::Is, vec![holds, false.into()])
    }

    fn conditional(&mut self, syntax: Syntax) -> Answer<Operand> {
        if let [chosen, condition, otherwise] = syntax.children()[..] {
            let condition = self.expression(condition)?;
            return self.choose(condition, &mut |this, holds| {
                this.expression(if holds { chosen } else { otherwise })
            });
        }
        let left = self.expression(syntax.field("left")?)?;
        let is_and = syntax.field("operator")?.text() == "and";
        self.choose(left.clone(), &mut |this, holds| {
            if holds == is_and { this.expression(syntax.field("right")?) } else { Ok(left.clone()) }
        })
    }

    fn comparisons(&mut self, left: Operand, operators: &[Syntax], operands: &[Syntax]) -> Answer<Operand> {
        if operators.len() != operands.len() || operators.len() > 10 {
            return Err(outside("so long a comparison"));
        }
        let right = self.expression(operands[0])?;
        let (op, swapped, negated) = match operators[0].kind() {
            "==" => (Op::Eq, false, false),
            "!=" => (Op::Ne, false, false),
            kind @ ("<" | ">") => (Op::Lt, kind == ">", false),
            kind @ ("<=" | ">=") => (Op::Le, kind == ">=", false),
            kind @ ("is" | "is not") => (Op::Is, false, kind != "is"),
            kind @ ("in" | "not in") => (Op::Contains, true, kind != "in"),
            _ => return Err(operators[0].unsupported()),
        };
        let mut result =
            self.emit(op, if swapped { vec![right.clone(), left] } else { vec![left, right.clone()] });
        if negated {
            result = self.emit(Op::Is, vec![result, false.into()]);
        }
        if operators.len() == 1 {
            return Ok(result);
        }
        self.choose(result.clone(), &mut |this, holds| {
            if holds {
                this.comparisons(right.clone(), &operators[1..], &operands[1..])
            } else {
                Ok(result.clone())
            }
        })
    }

    /// The value of an assignment: a generator may be unpacked.
    pub(super) fn assigned_value(&mut self, value: Syntax, target: Syntax) -> Answer<Operand> {
        if target.kind().contains("pattern") { self.consumed(value, "tuple") } else { self.expression(value) }
    }

    pub(super) fn sequence(&mut self, op: Op, items: &[Syntax]) -> Answer<Operand> {
        if !items.iter().any(is_starred) {
            let items = items.iter().map(|item| self.expression(*item)).collect::<Answer<_>>()?;
            return Ok(self.emit(op, items));
        }
        let mut joined = None;
        for run in items.chunk_by(|a, b| !is_starred(a) && !is_starred(b)) {
            let part = if is_starred(&run[0]) {
                let iterable = self.consumed(run[0], "tuple")?;
                let items = self.emit(Op::Iter, vec![iterable]);
                self.emit(Op::Freeze, vec![items])
            } else {
                self.sequence(Op::Tuple, run)?
            };
            joined = Some(joined.map_or(part.clone(), |joined| self.emit(Op::Add, vec![joined, part])));
        }
        let joined = joined.expect("an item is starred");
        Ok(if op == Op::List { self.call_library("list", vec![joined]) } else { joined })
    }

    fn dictionary(&mut self, entries: &[Syntax], are_keywords: bool) -> Answer<Operand> {
        let mut parts = Vec::new();
        for run in entries.chunk_by(|a, b| !is_starred(a) && !is_starred(b)) {
            if is_starred(&run[0]) {
                parts.push(self.expression(run[0].only_child()?)?);
                continue;
            }
            let mut inputs = Vec::new();
            for entry in run {
                inputs.push(match entry.optional("name") {
                    Some(name) => name.text().into(),
                    None => self.expression(entry.field("key")?)?,
                });
                inputs.push(self.expression(entry.field("value")?)?);
            }
            parts.push(self.emit(Op::Dict, inputs));
        }
        Ok(match &parts[..] {
            [] => self.emit(Op::Dict, Vec::new()),
            [only] if are_keywords || !is_starred(&entries[0]) => only.clone(),
            _ => self.call_library(".merge", [vec![are_keywords.into()], parts].concat()),
        })
    }

    fn call(&mut self, syntax: Syntax) -> Answer<Operand> {
        let (function, arguments) = (syntax.field("function")?, syntax.field("arguments")?);
        let arguments =
            if arguments.kind() == "argument_list" { arguments.children() } else { vec![arguments] };
        if self.in_library()
            && let Some(name) = function.text().strip_prefix("vm.").filter(|name| !name.contains('('))
        {
            return self.intrinsic(Op::from_name(name).ok_or_else(|| function.unsupported())?, &arguments);
        }
        let callee = self.expression(function)?;
        let is_keyword =
            |argument: &&Syntax| matches!(argument.kind(), "keyword_argument" | "dictionary_splat");
        let (keywords, positional): (Vec<Syntax>, Vec<Syntax>) = arguments.iter().partition(is_keyword);
        if arguments.iter().any(is_starred) {
            let inputs =
                vec![callee, self.sequence(Op::Tuple, &positional)?, self.dictionary(&keywords, true)?];
            return Ok(self.emit(Op::Apply, inputs));
        }
        let mut inputs = vec![callee];
        let name = function.optional("attribute").unwrap_or(function).text();
        for argument in positional {
            let value = match function.text() {
                _ if only_shows(name) => self.message(argument)?,
                "str" | "type" => self.shown(argument)?,
                _ => self.consumed(argument, name)?,
            };
            inputs.push(value);
        }
        let mut named = Vec::new();
        for keyword in keywords {
            named.push((keyword.field("name")?.text().into(), self.expression(keyword.field("value")?)?));
        }
        Ok(self.emit_with(Op::Call, inputs, named))
    }

    /// In the library, `vm.len(x)` is the node `len`.
    fn intrinsic(&mut self, op: Op, arguments: &[Syntax]) -> Answer<Operand> {
        let inputs = arguments.iter().map(|argument| self.expression(*argument)).collect::<Answer<_>>()?;
        if op == Op::Fail {
            self.push(op, Vec::new(), inputs);
            return Ok(Item::None.into());
        }
        Ok(self.emit(op, inputs))
    }
}
