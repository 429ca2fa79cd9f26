//! Which scenarios of a whole model fail and which pass. That is often half of the diagnosis.

use super::{Report, Row};
use crate::judge::Status;
use crate::value::Map;

impl Row {
    /// The name that the scenarios of one model share.
    fn model(&self) -> Option<&str> {
        self.name.strip_suffix(self.scenario.as_deref()?)?.strip_suffix('_')
    }
}

impl Report {
    /// For each model with a failure: its name, and a sentence on its scenarios.
    pub(super) fn failing_models(&self) -> Map<String> {
        let mut models: Map<Vec<&Row>> = Map::new();
        for (row, model) in self.rows.iter().filter_map(|row| Some((row, row.model()?))) {
            models.entry(model.to_owned()).or_default().push(row);
        }
        models.retain(|_, rows| rows.len() > 1 && rows.iter().any(|row| row.fails));
        let sentence = |rows: Vec<&Row>| {
            let listed = |holds: fn(&Row) -> bool| {
                let names: Vec<_> =
                    rows.iter().filter(|row| holds(row)).filter_map(|row| row.scenario.as_deref()).collect();
                if names.is_empty() { "none".to_owned() } else { names.join(", ") }
            };
            format!(
                "fails in {}; passes in {}",
                listed(|row| row.fails),
                listed(|row| row.status == Status::Pass)
            )
        };
        models.into_iter().map(|(model, rows)| (model, sentence(rows))).collect()
    }

    /// Tells each failing scenario how the others of its model did.
    pub fn relate_scenarios(&mut self) {
        let models = self.failing_models();
        for row in self.rows.iter_mut().filter(|row| row.fails) {
            if let Some(sentence) = row.model().and_then(|model| models.get(model)) {
                row.message += &format!("\n  note: the model {sentence}");
                row.notes.push(format!("the model {sentence}"));
            }
        }
    }
}
