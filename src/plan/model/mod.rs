//! Trials of whole models. Such a trial has one step, which holds all the tokens. `execute` cuts that into calls.

mod checkpoint;
mod scenario;

use std::sync::Arc;

pub(crate) use checkpoint::Checkpoint;
use checkpoint::Scale;
use scenario::Facts;

use super::draw::Factory;
use super::{Plan, Seed, Step, Trial};
use crate::side::{Build, Wire, body};
use crate::spec::{Model, ModelOrigin, Quantized, Scenario, Task};
use crate::value::{Answer, Args, DType, Kind, Map, Value};

/// The function with which a side that has transformers describes a model.
pub(crate) const DESCRIBE_MODEL: &str = "nnparity.model";

/// What a trial of a whole model has beyond any other.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ModelRun {
    pub checkpoint: Arc<Checkpoint>,
    pub task: Task,
    /// How many new tokens each of a port's calls has. It is empty for an image.
    pub calls: Vec<usize>,
    /// Whether the side is called as a port is. If not, it makes one plain pass over each row alone.
    pub as_a_port: bool,
    /// Whether a large output is folded to a small one, as it is in a recording.
    pub folded: bool,
}

impl ModelRun {
    /// What a recording keeps, for [`Plan::model_trial`].
    pub fn pack(&self) -> Value {
        body([("checkpoint", self.checkpoint.recipe.clone()), ("calls", self.calls.pack())])
    }

    /// How many tokens a port has had by the end of each call.
    pub fn call_ends(&self) -> Vec<usize> {
        (1..=self.calls.len()).map(|count| self.calls[..count].iter().sum()).collect()
    }

    /// Whether the likeliest next tokens are compared. Drawn weights make those mean nothing.
    pub fn has_greedy_tokens(&self) -> bool {
        self.task.decodes() && !self.checkpoint.is_miniature()
    }
}

impl Plan {
    pub fn model(&self) -> Option<&Model> {
        self.case.model.as_ref()
    }

    pub(super) fn draw_model(&self, model: &Model, seed: Seed, factory: &mut Factory<'_>) -> Answer<Trial> {
        let (origin, source) = match &model.origin {
            ModelOrigin::Type => ("type", self.target.name.pack()),
            ModelOrigin::Hub => ("hub", self.target.name.pack()),
            ModelOrigin::Folder(path) => ("folder", std::path::absolute(path)?.pack()),
        };
        let config = Value::Map(model.config.clone()).to_json().to_string();
        let (task, in_blocks) = (model.task.name(), self.quantized.is_some());
        let args =
            [source, origin.into(), task.into(), config.into(), model.miniature.into(), in_blocks.into()];
        let function = Build::new(Kind::Function, DESCRIBE_MODEL, DType::F32);
        let described = factory(&Build { args: Args::new(args, Map::new()), ..function })?;

        let is_half = self.dtype.size() == 2;
        let scale = match model.scenario {
            // Products of small projections would underflow in a half type, which also holds the scales of blocks.
            Scenario::SmallValues if is_half || in_blocks => Scale::SmallEmbeddings,
            Scenario::SmallValues => Scale::Small,
            // Large projections would leave a half type nothing but noise.
            Scenario::LargeValues if is_half => Scale::LargeEmbeddings,
            Scenario::LargeValues => Scale::LargeMatrices,
            _ => Scale::Usual,
        };
        let recipe = checkpoint::recipe(&described, model, scale, seed.with("weights"))?;
        let drawn = scenario::draw(model, &Facts::unpack(&described)?, self.dtype, in_blocks, seed)?;
        let labels = drawn.args.values.keys().map(|name| (name.clone(), name.clone())).collect();
        let step = Step::new(self.call(drawn.args, None, seed.with("call").number()), labels);
        let run = body([("checkpoint", recipe), ("calls", drawn.calls.pack())]);
        let mut trial = self.model_trial(model, &run, vec![step])?.with_trace(self.traced);
        trial.notes = drawn.notes;
        Ok(trial)
    }

    /// The trial of these parts, which were drawn or recorded.
    pub fn model_trial(&self, model: &Model, run: &Value, steps: Vec<Step>) -> Answer<Trial> {
        let checkpoint = Checkpoint::make(Wire::field(run, "checkpoint")?, model, self.dtype)?;
        let keywords = [("checkpoint", checkpoint.folder.pack()), ("task", model.task.name().into())];
        let mut keywords = Map::from(keywords.map(|(name, value)| (name.to_owned(), value)));
        if let Some(Quantized::File(path)) = &self.quantized {
            keywords.insert("gguf".to_owned(), std::path::absolute(path)?.pack());
        }
        let build = Build {
            args: Args::new([], keywords),
            ..Build::new(Kind::Model, &checkpoint.model_type, self.dtype)
        };
        let (checkpoint, calls) = (Arc::new(checkpoint), Wire::field(run, "calls")?);
        let model = ModelRun { checkpoint, task: model.task, calls, as_a_port: false, folded: self.folds };
        Ok(Trial { model: Some(model), ..self.trial(build, None, steps) })
    }
}
