//! Windows over any number of spatial axes: what convolution, pooling and folding have in common.

use std::rc::Rc;

use crate::nn::Var;
use crate::nn::kernels::OUTSIDE;
use crate::nn::var::count;
use crate::value::{Answer, require};

/// How a window slides along one axis.
#[derive(Clone, Copy)]
pub(in crate::nn) struct Sliding {
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    /// Before the first element, and after the last.
    pub padding: [usize; 2],
}

impl Sliding {
    /// The distance from a window's first element to its last, both included.
    pub fn span(&self) -> usize {
        self.dilation * (self.kernel - 1) + 1
    }

    /// How many windows fit. With `ceil_mode` the last may overhang, if it starts before the end.
    pub fn count(&self, size: usize, ceil_mode: bool) -> Answer<usize> {
        let room = size + self.padding[0] + self.padding[1] + if ceil_mode { self.stride - 1 } else { 0 };
        require!(room >= self.span(), "a window of {} does not fit in a size of {size}", self.span());
        let last = (room - self.span()) / self.stride;
        Ok(last + usize::from(!ceil_mode || last * self.stride < size + self.padding[0]))
    }

    pub fn windows(&self, size: usize, count: usize) -> Answer<Windows> {
        let position = |window: usize, tap: usize| {
            (window * self.stride + tap * self.dilation).checked_sub(self.padding[0])
        };
        Windows::along(size, count, self.kernel, &position)
    }
}

/// Which element of a flattened plane each tap of each window reads.
#[derive(Clone)]
pub(in crate::nn) struct Windows {
    /// The plane's shape.
    pub plane: Vec<usize>,
    /// The number of windows along each axis.
    pub counts: Vec<usize>,
    pub taps: usize,
    /// By tap, then by window.
    pub positions: Rc<Vec<usize>>,
}

impl Windows {
    /// Windows along one axis. A tap with no position, or with one past the end, reads padding.
    pub fn along(
        size: usize,
        windows: usize,
        taps: usize,
        position: &dyn Fn(usize, usize) -> Option<usize>,
    ) -> Answer<Self> {
        let inside = |i: usize| position(i % windows, i / windows).filter(|&at| at < size).unwrap_or(OUTSIDE);
        let positions = Rc::new((0..count(&[taps, windows])?).map(inside).collect());
        Ok(Self { plane: vec![size], counts: vec![windows], taps, positions })
    }

    /// Every combination of one window from each axis.
    pub fn across(rank: usize, along: &dyn Fn(usize) -> Answer<Self>) -> Answer<Self> {
        let point = Self { plane: vec![], counts: vec![], taps: 1, positions: Rc::new(vec![0]) };
        (0..rank).try_fold(point, |windows, axis| windows.times(&along(axis)?))
    }

    /// All that fit in a plane.
    pub fn sliding(slidings: &[Sliding], plane: &[usize], ceil_mode: bool) -> Answer<Self> {
        Self::across(plane.len(), &|i| slidings[i].windows(plane[i], slidings[i].count(plane[i], ceil_mode)?))
    }

    fn times(&self, inner: &Self) -> Answer<Self> {
        let plane = [&self.plane[..], &inner.plane].concat();
        count(&plane)?;
        let mut positions = Vec::with_capacity(count(&[self.positions.len(), inner.positions.len()])?);
        for outer_tap in self.positions.chunks(self.count().max(1)) {
            for inner_tap in inner.positions.chunks(inner.count().max(1)) {
                for &a in outer_tap {
                    let join =
                        |&b| if a == OUTSIDE || b == OUTSIDE { OUTSIDE } else { a * inner.plane[0] + b };
                    positions.extend(inner_tap.iter().map(join));
                }
            }
        }
        let counts = [&self.counts[..], &inner.counts].concat();
        Ok(Self { plane, counts, taps: count(&[self.taps, inner.taps])?, positions: Rc::new(positions) })
    }

    pub fn count(&self) -> usize {
        self.counts.iter().product()
    }

    /// The positions that one window reads, padding aside.
    pub fn inside(&self, window: usize) -> impl Iterator<Item = usize> {
        self.positions.iter().skip(window).step_by(self.count()).copied().filter(|&at| at != OUTSIDE)
    }

    /// From `[..., plane]` to `[..., taps, windows]`.
    pub fn unfold(&self, x: &Var) -> Answer<Var> {
        let axis = x.rank() - self.plane.len();
        x.flatten_from(axis)?
            .select(axis, &self.positions)?
            .regroup(axis..axis + 1, &[self.taps, self.count()])
    }

    /// The adjoint of `unfold`: overlapping windows add up.
    pub fn fold(&self, x: &Var) -> Answer<Var> {
        let axis = x.axis(-2)?;
        x.flatten_from(axis)?
            .scatter(axis, &self.positions, count(&self.plane)?)?
            .regroup(axis..axis + 1, &self.plane)
    }
}
