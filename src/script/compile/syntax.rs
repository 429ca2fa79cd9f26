//! The syntax tree; the only place that knows tree-sitter.

use tree_sitter::{Node, Parser, Tree};

use super::outside;
use crate::script::interpreter::at_line;
use crate::value::{Answer, Fault};

const MAX_BYTES: usize = 1 << 20;
/// The compiler recurses once for each level.
const MAX_NESTING: usize = 150;

pub(super) fn parse(source: &str, file: &str) -> Answer<Tree> {
    if source.len() > MAX_BYTES {
        return Err(at_line(Fault::unsupported("the script is past the limit of 1 MiB"), file, 1));
    }
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_python::LANGUAGE.into())?;
    let tree = parser.parse(source, None).ok_or_else(|| Fault::broke("the parser gave up"))?;
    let mut pending = vec![(tree.root_node(), 0)];
    while let Some((node, depth)) = pending.pop() {
        let line = node.start_position().row + 1;
        if node.is_error() || node.is_missing() {
            return Err(invalid(node, source, file));
        }
        // The parser lets this pass, and would run the lines below whatever the condition.
        if node.kind() == "block" && node.named_children(&mut node.walk()).all(|child| child.is_extra()) {
            let fault = Fault::broke("this is not valid Python: an indented block must follow");
            return Err(at_line(fault, file, node.parent().unwrap_or(node).start_position().row + 1));
        }
        if let Some(statement) = misaligned(node) {
            let fault = Fault::broke("this is not valid Python: its indentation fits no block");
            return Err(at_line(fault, file, statement.start_position().row + 1));
        }
        if depth > MAX_NESTING {
            return Err(at_line(
                Fault::unsupported("code is nested past the limit of 150 levels"),
                file,
                line,
            ));
        }
        let children: Vec<_> = node.children(&mut node.walk()).collect();
        pending.extend(children.into_iter().rev().map(|child| (child, depth + 1)));
    }
    if tree.root_node().has_error() {
        return Err(Fault::broke(format_args!("{file} is not valid Python")));
    }
    Ok(tree)
}

/// A statement that starts a line in another column than its block's first, which the parser lets pass.
fn misaligned(block: Node<'_>) -> Option<Node<'_>> {
    ["block", "module"].contains(&block.kind()).then_some(())?;
    let statements: Vec<_> =
        block.named_children(&mut block.walk()).filter(|node| !node.is_extra()).collect();
    let column = statements.first()?.start_position().column;
    let mut starting_lines =
        statements.windows(2).filter(|pair| pair[0].end_position().row < pair[1].start_position().row);
    starting_lines.find(|pair| pair[1].start_position().column != column).map(|pair| pair[1])
}

/// An error can span the whole file, so this names the line of the innermost one.
fn invalid(mut node: Node, source: &str, file: &str) -> Fault {
    while let Some(inner) = node.children(&mut node.walk()).find(Node::has_error) {
        node = inner;
    }
    let pasted = source.get(node.start_byte()..).and_then(|rest| rest.chars().next());
    let pasted = pasted.filter(|c| !c.is_ascii() && !c.is_alphanumeric());
    let cause = pasted.map(|c| format!(": the character U+{:04X} is here", c as u32)).unwrap_or_default();
    at_line(
        Fault::broke(format_args!("this is not valid Python{cause}")),
        file,
        node.start_position().row + 1,
    )
}

#[derive(Clone, Copy)]
pub(super) struct Syntax<'a> {
    node: Node<'a>,
    source: &'a str,
}

impl<'a> Syntax<'a> {
    pub fn root(tree: &'a Tree, source: &'a str) -> Self {
        Self { node: tree.root_node(), source }
    }

    pub fn kind(self) -> &'a str {
        self.node.kind()
    }

    pub fn text(self) -> &'a str {
        self.source.get(self.node.byte_range()).unwrap_or_default()
    }

    pub fn line(self) -> usize {
        self.node.start_position().row + 1
    }

    pub fn unsupported(self) -> Fault {
        let start: String = self.text().lines().next().unwrap_or_default().chars().take(40).collect();
        outside(format_args!("`{start}`"))
    }

    fn all(self, nodes: impl Iterator<Item = Node<'a>>) -> Vec<Self> {
        nodes.filter(|node| !node.is_extra()).map(|node| Self { node, ..self }).collect()
    }

    /// The children, with punctuation and keywords.
    pub fn tokens(self) -> Vec<Self> {
        self.all(self.node.children(&mut self.node.walk()))
    }

    pub fn has_token(self, token: &str) -> bool {
        self.tokens().iter().any(|child| child.kind() == token)
    }

    pub fn children(self) -> Vec<Self> {
        self.all(self.node.named_children(&mut self.node.walk()))
    }

    pub fn only_child(self) -> Answer<Self> {
        if let [child] = self.children()[..] { Ok(child) } else { Err(self.unsupported()) }
    }

    pub fn fields(self, name: &str) -> Vec<Self> {
        self.all(self.node.children_by_field_name(name, &mut self.node.walk()))
    }

    pub fn optional(self, name: &str) -> Option<Self> {
        self.node.child_by_field_name(name).map(|node| Self { node, ..self })
    }

    pub fn field(self, name: &str) -> Answer<Self> {
        self.optional(name).ok_or_else(|| self.unsupported())
    }

    /// Visits this and what is inside it, going no deeper where `visit` answers false.
    pub fn walk(self, visit: &mut dyn FnMut(Self) -> bool) {
        if visit(self) {
            self.children().into_iter().for_each(|child| child.walk(visit));
        }
    }

    /// The names that assigning to this binds.
    pub fn targets(self) -> Vec<String> {
        let mut names = Vec::new();
        self.walk(&mut |part| {
            names.extend((part.kind() == "identifier").then(|| part.text().to_owned()));
            !matches!(part.kind(), "attribute" | "subscript")
        });
        names
    }

    /// The names that this statement binds in its own scope.
    pub fn assigned(self) -> Vec<String> {
        let mut names = Vec::new();
        self.walk(&mut |part| {
            let kind = part.kind();
            let defines = matches!(kind, "function_definition" | "class_definition");
            let targets = match kind {
                "assignment" | "augmented_assignment" | "for_statement" => part.fields("left"),
                "aliased_import" | "as_pattern" => part.fields("alias"),
                "import_statement" | "import_from_statement" => {
                    let plain = part.fields("name").into_iter().filter(|name| name.kind() == "dotted_name");
                    plain.filter_map(|name| name.children().first().copied()).collect()
                }
                _ if defines => part.fields("name"),
                _ => Vec::new(),
            };
            names.extend(targets.into_iter().flat_map(Self::targets));
            !defines && kind != "call"
        });
        names.sort();
        names.dedup();
        names
    }

    /// The names that this function's body declares `global`.
    pub fn declared_global(self) -> Vec<String> {
        let mut names = Vec::new();
        self.walk(&mut |part| {
            if part.kind() == "global_statement" {
                names.extend(part.targets());
            }
            !part.kind().ends_with("_definition") && part.kind() != "expression_statement"
        });
        names
    }

    /// Every name inside that may be a variable.
    pub fn mentioned(self, names: &mut Vec<&'a str>) {
        match self.kind() {
            "identifier" => names.push(self.text()),
            "attribute" => self.fields("object").into_iter().for_each(|owner| owner.mentioned(names)),
            "keyword_argument" => self.fields("value").into_iter().for_each(|value| value.mentioned(names)),
            _ => self.children().into_iter().for_each(|child| child.mentioned(names)),
        }
    }
}
