//! Reading and writing at places that a tensor gives, and finding such places.

use burn::tensor::IndexingUpdateOp::{self, Add, Assign, Mul};

use super::*;

pub const TABLE: Table = &[
    ("gather", |c| map_input!(c, |x| x.gather(axis(c)?, whole_index(c)?))),
    ("scatter", |c| match &*c.text("reduce", "")? {
        "" => scatter(c, Assign),
        "add" => scatter(c, Add),
        "multiply" => scatter(c, Mul),
        _ => c.unsupported("reduce"),
    }),
    ("scatter_add", |c| scatter(c, Add)),
    ("index_select", |c| map_input!(c, |x| x.select(axis(c)?, c.tensor("index")?))),
    ("index_add", |c| {
        c.only("alpha", 1.0)?;
        map_input!(c, |x| x.select_assign(axis(c)?, c.tensor("index")?, c.tensor("source")?, Add))
    }),
    ("nonzero", |c| {
        ranked!(c.rank("input")?, D => {
            let is_nonzero = c.float::<D>("input")?.not_equal_scalar(0);
            Ok(if c.or("as_tuple", false)? { is_nonzero.nonzero().into() } else { is_nonzero.argwhere().into() })
        })
    }),
];

fn axis(c: &Call) -> Answer<i64> {
    c.get("dim")
}

/// burn has no call for an index that is smaller than the input along another axis.
fn whole_index<const D: usize>(c: &Call) -> Answer<Tensor<D, Int>> {
    let (axis, index) = (axis(c)?.rem_euclid(D as i64) as usize, c.shape("index")?);
    let is_whole = index.iter().zip(c.shape("input")?).enumerate().all(|(at, (&a, b))| at == axis || a >= b);
    if is_whole { c.tensor("index") } else { c.unsupported("index") }
}

fn scatter(c: &Call, update: IndexingUpdateOp) -> Answer<Output> {
    if c.given("src")?.numel() > c.given("index")?.numel() {
        return c.unsupported("src");
    }
    map_input!(c, |x| x.scatter(axis(c)?, whole_index(c)?, c.tensor("src")?, update))
}
