//! Modules that hold other modules, or nothing.

use super::prelude::*;
use crate::nn::Module;
use crate::nn::registry::Function;

pub(super) fn register(r: &mut Registry) {
    r.general_module("Identity", |c| c.operand("input").cloned()).built_by(|m| {
        m.options = Operands::default();
        Ok(())
    });
    r.general_module("Sequential", sequential).built_by(build_sequential);
    r.module("SampleModule", sample).built_by(build_sample).taking(&["x"]);
}

fn build_sequential(m: &mut Builder) -> Answer<()> {
    let mut layers = std::mem::take(&mut m.options).0;
    if let (1, Some(Operand::Map(named))) = (layers.len(), layers.get("0"))
        && !named.contains_key("module_name")
    {
        layers = named.clone();
    }
    for (name, layer) in &layers {
        require!(!name.is_empty() && !name.contains('.'), "{name:?} cannot name a submodule");
        let layer = m.initializer.given_module(layer)?;
        m.adopt(name, layer);
    }
    Ok(())
}

fn sequential(c: &Call) -> Answer<Operand> {
    c.module.children.iter().try_fold(c.operand("input")?.clone(), |x, (name, layer)| {
        c.call_child(name, &layer.positional([x].into_iter())?)
    })
}

/// PyTorch's `ModuleList`: submodules named by their index, which cannot be called as a whole.
pub(super) fn module_list(modules: Vec<Module>) -> Module {
    let children = modules.into_iter().enumerate().map(|(i, module)| (i.to_string(), module)).collect();
    Module {
        children,
        ..Module::of(Function::General(|_| Err(Fault::rejected("a list of modules cannot be called"))))
    }
}

fn build_sample(m: &mut Builder) -> Answer<()> {
    m.parameter("param", &[3, 4], Initial::Constant(1.0))?;
    if m.get("has_submodule")? {
        m.child("submodule", "SampleModule", m.options.clone().with_value("has_submodule", false))?;
    }
    Ok(())
}

/// Without `has_parity` it is wrong on purpose, to show what a mismatch looks like.
fn sample(c: &Call) -> Answer<Var> {
    let (x, param) = (c.tensor("x")?, c.tensor("param")?);
    let inner = c.has_child("submodule").then(|| c.apply_child("submodule", &[&x])).transpose()?;
    if c.get("has_parity")? {
        x.add(&param.scale(2.0)?)?.add_some(inner)
    } else {
        x.add(&param.scale(4.0)?)?.add_some(inner)?.shift(3.0)
    }
}
