//! Sums of products in Einstein's notation.

use indexmap::IndexMap;

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![function("einsum(equation, *operands)", einsum)]
}

/// The letters before and after an ellipsis, and whether there is one.
fn letters(term: &str) -> Answer<([Vec<char>; 2], bool)> {
    let (before, after) = term.split_once("...").unwrap_or((term, ""));
    let is_plain = before.chars().chain(after.chars()).all(|letter| letter.is_ascii_alphabetic());
    require!(is_plain, "the term {term:?} must be letters and at most one ellipsis");
    Ok(([before, after].map(|part| part.chars().collect()), term.contains("...")))
}

fn einsum(given: &Given) -> Answer<Value> {
    let Value::Str(equation) = given.get("equation")? else {
        return Err(Fault::unsupported("einsum has no rule for subscripts that are given as lists"));
    };
    let (equation, operands) = (equation.replace(' ', ""), given.get::<Vec<Shaped>>("operands")?);
    let (terms, result) = equation.split_once("->").map_or((&*equation, None), |(a, b)| (a, Some(b)));
    let count = terms.split(',').count();
    require!(count == operands.len(), "the equation has {count} terms for {} operands", operands.len());

    // Each letter's size, and how often it stands in the terms.
    let (mut sizes, mut batch) = (IndexMap::<char, (Size, usize)>::new(), Vec::new());
    for (term, operand) in terms.split(',').zip(&operands) {
        let ([before, after], has_ellipsis) = letters(term)?;
        let named = before.len() + after.len();
        let fits = named == operand.rank() || (has_ellipsis && named < operand.rank());
        require!(fits, "the term {term:?} does not fit {operand}");
        let (front, back) = operand.split_last(after.len());
        batch = broadcast(&batch, &front[before.len()..])?;
        for (&letter, &size) in before.iter().zip(front).chain(after.iter().zip(back)) {
            let known = sizes.entry(letter).or_insert((1, 0));
            *known = (broadcast(&[known.0], &[size]).map_err(|fault| fault.about(letter))?[0], known.1 + 1);
        }
    }

    sizes.sort_keys();
    let single = sizes.iter().filter(|(_, (_, count))| *count == 1).map(|(letter, _)| *letter);
    let (kept, keeps_batch) = result.map_or_else(|| Ok(([Vec::new(), single.collect()], true)), letters)?;
    let [before, after] = kept.map(|letters| {
        let size = |letter| sizes.swap_remove(letter).map(|(size, _)| size);
        letters.iter().map(size).collect::<Option<Vec<_>>>()
    });
    let unknown = || Fault::rejected("each letter of the result must stand there once, and in some term");
    let batch = if keeps_batch { batch } else { Vec::new() };
    let shape = [before.ok_or_else(unknown)?, batch, after.ok_or_else(unknown)?].concat();
    let dtype = operands[0].dtype;
    if operands.iter().any(|operand| operand.dtype != dtype) || !(dtype.is_floating() || dtype == DType::I64)
    {
        return Err(Fault::unsupported("einsum has no rule for these types"));
    }
    Shaped { dtype, shape }.value()
}
