//! Seeded random programs: the passes keep their results, and no damage to them causes a panic.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::script::{Saved, sealed};

/// Writes Python in which `a` and `b` are integers, `items` is a list of them, and `x` is a tensor.
struct Writer(ChaCha8Rng);

impl Writer {
    /// Picks a template, and fills each `I` with an integer expression and each `C` with a condition.
    fn fill(&mut self, templates: &[&str], depth: usize) -> String {
        let template = *templates.choose(&mut self.0).unwrap();
        let conditions = ["I < I", "I == I", "not I", "I and I > 1", "I in (1, I)", "self.training", "items"];
        let leaves = ["a", "b", "0", "1", "2", "3", "self.fixed", "self.count", "len(items)"];
        let compounds = [
            "(I + I)",
            "(I * I % 7)",
            "(I if C else I)",
            "(I, I)[1]",
            "items[-1]",
            "[*(I, 2), I][0]",
            "min(I, I)",
        ];
        let mut expand = |letter: char| match letter {
            'I' if depth == 0 || self.0.random_bool(0.6) => self.fill(&leaves, 0),
            'I' => self.fill(&compounds, depth - 1),
            'C' => self.fill(&conditions, depth),
            other => other.to_string(),
        };
        template.chars().map(&mut expand).collect()
    }

    fn block(&mut self, indent: usize, in_loop: bool, may_call: bool) -> String {
        let mut plain =
            vec!["a = I", "b += I", "a, b = b, I", "items.append(I)", "items = [I, I]", "items[0] = I"];
        plain.extend([
            "items = [I + k for k in range(2)]",
            "self.count = I",
            "x = x * I",
            "x = self.layer(x)",
        ]);
        plain.extend(["if C: return x, a, items", "b = (lambda n, m=I: n - m)(I)"]);
        plain.extend(in_loop.then_some(["if C: break", "if C: continue"]).into_iter().flatten());
        plain.extend(may_call.then_some("x, a, items = self.helper(x, I, items=items)"));
        let heads = [
            "if C:",
            "for a in range(2):",
            "for b in (I, I):",
            "for _ in range(I % 3):",
            "for a, b in enumerate([I, I]):",
        ];
        let mut text = String::new();
        for _ in 0..self.0.random_range(2..5) {
            let nests = indent < 4 && self.0.random_bool(0.35);
            let line = self.fill(if nests { &heads } else { &plain }, 2);
            text += &format!("{}{line}\n", "    ".repeat(indent));
            if nests {
                text += &self.block(indent + 1, in_loop || line.starts_with("for"), may_call);
            }
        }
        text
    }

    fn script(&mut self) -> String {
        let (helper, forward) = (self.block(2, false, false), self.block(2, false, true));
        format!(
            "class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.fixed, self.count, self.layer = 2, 0, nn.Linear(2, 2)
    def helper(self, x, a, b=1, items=None):
{helper}        return x, a + b, items
    def forward(self, x):
        a, b, items = x.dim(), 1, [3]
{forward}        return x, (a, b, self.count), items\n"
        )
    }
}

fn writer(seed: u64) -> Writer {
    Writer(ChaCha8Rng::seed_from_u64(seed))
}

#[test]
fn passes_keep_results() {
    let args = input();
    for seed in 0..25 {
        let mut writer = writer(seed);
        let script = writer.script();
        let program = model(&script).unwrap();
        let wanted = run(&program, input()).unwrap();
        let left_out = PASSES.choose(&mut writer.0).unwrap();
        for passes in [PASSES.into(), passes_but(left_out)] {
            let optimised = program.clone().optimised(&invocation(&args), &passes).unwrap();
            assert_eq!(
                run(&optimised, input()).as_ref(),
                Ok(&wanted),
                "seed {seed}, {} passes:\n{script}",
                passes.len()
            );
        }
    }
}

/// Any answer will do.
fn exercise(program: Program) {
    let _ = run(&program, input());
    let args = input();
    let _ = program
        .optimised(&invocation(&args), &PASSES)
        .map(|mut program| program.listing(&invocation(&args), DType::F64));
}

#[test]
fn no_mangled_script_panics() {
    let scraps = [
        "", "(", ")", "*", ":", ",", "\n", " ", ".", "[", "=", "'", "f'{", "lambda", "é", "-", "@", "super()",
    ];
    for seed in 0..80 {
        let mut writer = writer(seed);
        let script = writer.script();
        let mut pieces: Vec<_> = script.split_inclusive(|letter: char| !letter.is_alphanumeric()).collect();
        let (place, other) = (writer.0.random_range(0..pieces.len()), *pieces.choose(&mut writer.0).unwrap());
        pieces[place] = if seed % 2 == 0 { other } else { scraps.choose(&mut writer.0).unwrap() };
        let _ = model(&pieces.concat()).map(exercise);
    }
}

#[test]
fn no_mangled_saved_module_panics() {
    let mut writer = writer(0);
    let program = model(&writer.script()).unwrap();
    let bytes =
        Saved { name: "Model".to_owned(), dtype: DType::F64, program, compile_specs: Map::new() }.to_bytes();
    let header = sealed(&[]).len();
    for _ in 0..60 {
        let (mut bytes, place) = (bytes.clone(), writer.0.random_range(header..bytes.len()));
        bytes[place] ^= 1 << writer.0.random_range(0..3);
        assert!(Saved::from_bytes(&bytes).unwrap_err().message.contains("checksum"));
        // With its checksum mended, the damage reaches the decoder and the interpreter.
        let _ = Saved::from_bytes(&sealed(&bytes[header..])).map(|saved| exercise(saved.program));
        assert!(Saved::from_bytes(&sealed(&bytes[header..place])).is_err());
    }
}
