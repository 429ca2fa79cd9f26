//! The folder that both sides load a whole model from.
//!
//! A recording holds only the recipe for it, so how a recipe becomes numbers must never change.

use std::path::{Path, PathBuf};
use std::{env, fs};

use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::plan::Seed;
use crate::side::{Wire, body};
use crate::spec::{Model, ModelOrigin};
use crate::value::{Answer, DType, Fault, Map, Tensor, Value, files};

/// How a miniature's weights differ from the usual ones, so that options matter which otherwise would not.
#[derive(Clone, Copy)]
pub(super) enum Scale {
    Usual,
    /// As small as a norm's `eps`.
    SmallEmbeddings,
    /// Projections and biases too, for the norms that come after those.
    Small,
    /// Past 256, whose square overflows f16.
    LargeEmbeddings,
    /// Enough to reach caps and clips.
    LargeMatrices,
}

#[derive(Debug)]
pub(crate) struct Checkpoint {
    pub model_type: String,
    pub folder: PathBuf,
    /// The text of `config.json`.
    pub config: String,
    pub(super) recipe: Value,
    /// A folder that was made for this trial is removed with it.
    _made: Option<TempDir>,
}

impl PartialEq for Checkpoint {
    fn eq(&self, other: &Self) -> bool {
        self.folder == other.folder
    }
}

/// All that is needed to make the checkpoint again, from what the reference has `described`.
pub(super) fn recipe(described: &Value, model: &Model, scale: Scale, seed: Seed) -> Answer<Value> {
    let scaled = |weight: Value| -> Answer<Value> {
        if let Value::Tensor(_) = weight {
            return Ok(weight);
        }
        let factor = match (scale, String::field(&weight, "kind")?.as_str()) {
            (Scale::SmallEmbeddings | Scale::Small, "embedding") => 0.004,
            (Scale::Small, _) if weight.at("centre")?.to::<f64>()? == 0.0 => 0.015,
            (Scale::LargeEmbeddings, "embedding") => 600.0,
            (Scale::LargeMatrices, "matrix") => 3.0,
            _ => 1.0,
        };
        // Three digits keep a recording short.
        let spread = format!("{:.2e}", weight.at("spread")?.to::<f64>()? * factor).parse::<f64>()?;
        let numbers = [weight.at("centre")?.clone(), spread.into()];
        Ok(Value::List(numbers.into_iter().chain(Vec::field(&weight, "shape")?).collect()))
    };
    let weights = Option::<Map<Value>>::field(described, "weights")?;
    let weights = weights
        .map(|all| all.into_iter().map(|(name, it)| Ok((name, scaled(it)?))).collect::<Answer<Map<_>>>());
    // Below the Hub's cache, which lies elsewhere on each machine: `models--OWNER--NAME/snapshots/REVISION`.
    let folder = Option::<PathBuf>::field(described, "folder")?.filter(|_| model.origin == ModelOrigin::Hub);
    let snapshot =
        folder.map(|folder| folder.iter().skip(folder.iter().count().saturating_sub(3)).collect::<PathBuf>());
    let config: serde_json::Value = serde_json::from_str(&String::field(described, "config")?)?;
    Ok(body([
        ("model_type", Wire::field(described, "model_type")?),
        ("config", config.to_string().into()),
        ("weights", weights.transpose()?.pack()),
        ("seed", seed.number().pack()),
        ("snapshot", snapshot.pack()),
    ]))
}

impl Checkpoint {
    pub(super) fn make(recipe: Value, model: &Model, dtype: DType) -> Answer<Self> {
        let mut config: serde_json::Map<_, _> = serde_json::from_str(&String::field(&recipe, "config")?)?;
        let mut made = None;
        let mut new_folder = || {
            let folder = tempfile::Builder::new().prefix("nnparity-checkpoint-").tempdir()?;
            Ok::<_, Fault>(made.insert(folder).path().to_owned())
        };
        let folder = if let Some(weights) = Option::<Map<Value>>::field(&recipe, "weights")? {
            let (dtype, name) = match dtype {
                DType::F16 => (dtype, "float16"),
                DType::Bf16 => (dtype, "bfloat16"),
                _ => (DType::F32, "float32"),
            };
            config.insert("torch_dtype".to_owned(), name.into());
            let seed = Wire::field(&recipe, "seed")?;
            let each = weights.iter().map(|(name, it)| Ok((name.clone(), drawn(name, it, dtype, seed)?)));
            let (folder, metadata) = (new_folder()?, Map::from([("format".to_owned(), "pt".to_owned())]));
            files::write(folder.join("model.safetensors"), &each.collect::<Answer<_>>()?, &metadata)?;
            folder
        } else if model.config.is_empty() {
            released(&recipe, model)?
        } else {
            let folder = new_folder()?;
            for entry in fs::read_dir(released(&recipe, model)?)?.flatten() {
                if entry.file_name() != "config.json" {
                    std::os::unix::fs::symlink(entry.path(), folder.join(entry.file_name()))?;
                }
            }
            folder
        };
        let config = format!("{:#}\n", serde_json::Value::from(config));
        if made.is_some() {
            fs::write(folder.join("config.json"), &config)?;
        }
        Ok(Self { model_type: Wire::field(&recipe, "model_type")?, folder, config, recipe, _made: made })
    }

    pub fn is_miniature(&self) -> bool {
        self.recipe.at("weights").is_ok_and(|weights| *weights != Value::None)
    }

    /// The model's width, if its config has one of the usual names for it.
    pub fn width(&self) -> Option<(&'static str, f64)> {
        let config: serde_json::Value = serde_json::from_str(&self.config).ok()?;
        ["hidden_size", "d_model", "n_embd", "dim"]
            .into_iter()
            .find_map(|name| Some((name, config[name].as_f64()?)))
    }
}

/// The folder of a model that has weights of its own.
fn released(recipe: &Value, model: &Model) -> Answer<PathBuf> {
    if let ModelOrigin::Folder(path) = &model.origin {
        return Ok(std::path::absolute(path)?);
    }
    let snapshot = PathBuf::field(recipe, "snapshot")?;
    let folder = hub_cache().join(&snapshot);
    if files::checkpoint_files(&folder).is_ok_and(|files| files.iter().all(|file| file.exists())) {
        return Ok(folder);
    }
    let parts: Vec<_> = snapshot.iter().map(|part| part.to_string_lossy()).collect();
    let [name, _, revision] = &parts[..] else {
        return Err(Fault::broke("the model's revision is not known"));
    };
    Err(Fault::broke(format_args!(
        "the model is not in {}\nto fetch it: hf download {} --revision {revision}",
        hub_cache().display(),
        name.trim_start_matches("models--").replacen("--", "/", 1)
    )))
}

/// Where the Hub's own clients keep models.
fn hub_cache() -> PathBuf {
    let below = |variable: &str, rest: &str| {
        Some(Path::new(&env::var_os(variable).filter(|it| !it.is_empty())?).join(rest))
    };
    let places = [
        ("HF_HUB_CACHE", ""),
        ("HUGGINGFACE_HUB_CACHE", ""),
        ("HF_HOME", "hub"),
        ("XDG_CACHE_HOME", "huggingface/hub"),
        ("HOME", ".cache/huggingface/hub"),
    ];
    places.into_iter().find_map(|(variable, rest)| below(variable, rest)).unwrap_or_default()
}

/// A weight is a table of given values, or a list of its centre, its standard deviation and its shape.
fn drawn(name: &str, weight: &Value, dtype: DType, seed: u64) -> Answer<Tensor> {
    let Some([centre, spread, shape @ ..]) = weight.items() else {
        let table: Tensor = weight.to()?;
        return Ok(if table.dtype().is_floating() { table.cast(dtype) } else { table });
    };
    let (centre, spread) = (centre.to::<f64>()?, spread.to::<f64>()?);
    let shape: Vec<usize> = shape.iter().map(Value::to).collect::<Answer<_>>()?;
    let key = Sha256::new().chain_update(seed.to_le_bytes()).chain_update(name);
    // Each hash gives sixteen uniform numbers. No generator of a library promises the same ones for ever.
    let hashes = (0u64..).map(|block| key.clone().chain_update(block.to_le_bytes()).finalize());
    let halves =
        hashes.flat_map(|hash| (0..16).map(move |i| u16::from_le_bytes([hash[2 * i], hash[2 * i + 1]])));
    let numbers =
        halves.map(|half| centre + spread * 3f64.sqrt() * ((f64::from(half) + 0.5) / 32768.0 - 1.0));
    Tensor::from_numbers(dtype, &shape, numbers.take(shape.iter().product()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recipe_gives_the_same_weights_for_ever() {
        let recipe = Value::List(vec![1.0.into(), 0.3.into(), Value::Int(3)]);
        let weight = drawn("norm.weight", &recipe, DType::F32, 7).unwrap();
        assert_eq!(weight.to_vec::<f32>().unwrap(), [1.2784004, 1.3764467, 0.5378916]);
    }
}
