//! Linear maps and matrix products.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        module("Linear(in_features, out_features, bias=True, @placement)")
            .state(|given| {
                Ok(dense("", given.get("in_features")?, given.get("out_features")?, given.flag("bias")?))
            })
            .calls("linear"),
        module("Bilinear(in1_features, in2_features, out_features, bias=True, @placement)")
            .forward("input1, input2")
            .state(bilinear_state)
            .calls("bilinear"),
        function("linear(input, weight, bias=None)", linear),
        function("bilinear(input1, input2, weight, bias=None)", bilinear),
        function("matmul(input, other)", |given| {
            matrix_product(&given.at_least("input", 1)?, &given.at_least("other", 1)?)
        }),
        function("bmm(input, mat2)", |given| bmm(given, "input", "mat2")),
        function("baddbmm(input, batch1, batch2, *, beta=1, alpha=1)", |given| {
            with_addend(given, &bmm(given, "batch1", "batch2")?)
        }),
        function("addmm(input, mat1, mat2, *, beta=1, alpha=1)", addmm),
    ]
}

fn bilinear_state(given: &Given) -> Answer<Vec<Slot>> {
    let shape = [given.get("out_features")?, given.get("in1_features")?, given.get("in2_features")?];
    Ok(vec![parameter("weight", &shape), parameter("bias", &shape[..1]).only_if(given.flag("bias")?)])
}

fn linear(given: &Given) -> Answer<Value> {
    let (input, weight) = (given.at_least("input", 1)?, given.ranked("weight", &[1, 2])?);
    expect_features("input", &input, weight.last())?;
    let shape = [input.split_last(1).0, weight.split_last(1).0].concat();
    if let Some(bias) = given.optional::<Shaped>("bias")? {
        broadcast(&shape, &bias.shape)?;
    }
    input.resized(&[&shape])
}

fn bilinear(given: &Given) -> Answer<Value> {
    let (first, weight) = (given.at_least("input1", 1)?, given.ranked("weight", &[3])?);
    let batch = first.split_last(1).0;
    expect_features("input1", &first, weight.shape[1])?;
    given.tensor("input2")?;
    given.expect_shape("input2", &[batch, &weight.shape[2..]].concat())?;
    first.resized(&[batch, &weight.shape[..1]])
}

/// A vector has no rows as the left factor, and no columns as the right one.
fn matrix_product(left: &Shaped, right: &Shaped) -> Answer<Value> {
    let (left_batch, left_matrix) = left.split_last(left.rank().min(2));
    let (right_batch, right_matrix) = right.split_last(right.rank().min(2));
    require!(left.last() == right_matrix[0], "{left} and {right} cannot be multiplied");
    left.resized(&[
        &broadcast(left_batch, right_batch)?,
        &left_matrix[..left_matrix.len() - 1],
        &right_matrix[1..],
    ])
}

fn bmm(given: &Given, left: &str, right: &str) -> Answer<Value> {
    let (left, right) = (given.ranked(left, &[3])?, given.ranked(right, &[3])?);
    require!(left.shape[0] == right.shape[0], "{left} and {right} have different batch sizes");
    matrix_product(&left, &right)
}

fn addmm(given: &Given) -> Answer<Value> {
    with_addend(given, &matrix_product(&given.ranked("mat1", &[2])?, &given.ranked("mat2", &[2])?)?)
}

fn with_addend(given: &Given, product: &Value) -> Answer<Value> {
    let (input, output) = (given.tensor("input")?, product.to::<Shaped>()?);
    require!(broadcast(&input.shape, &output.shape)? == output.shape, "{input} cannot be added to {output}");
    output.value()
}
