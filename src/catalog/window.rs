//! The sliding window of convolution, pooling and folding.

use super::given::Given;
use super::shaped::Size;
use crate::value::{Answer, Value, require};

/// A window along one axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    pub kernel: Size,
    pub stride: Size,
    pub padding: Size,
    pub dilation: Size,
}

impl Window {
    /// One for each axis of the kernel, from the options that the entry has. No stride means the kernel's
    /// size, and padding given by name counts as none.
    pub fn all(given: &Given, kernel: &[Size]) -> Answer<Vec<Self>> {
        let rank = kernel.len();
        let option = |name, default: Vec<Size>| match given.lookup(name) {
            None | Some(Value::None) => Ok(default),
            Some(Value::Str(_)) if name == "padding" => Ok(default),
            Some(value) if value.items().is_some_and(<[Value]>::is_empty) => Ok(default),
            Some(_) => given.per_axis(name, rank),
        };
        let stride = option("stride", kernel.to_vec())?;
        let padding = option("padding", vec![0; rank])?;
        let dilation = option("dilation", vec![1; rank])?;
        for (name, values) in
            [("the kernel's size", kernel), ("`stride`", &stride), ("`dilation`", &dilation)]
        {
            require!(values.iter().all(|&value| value > 0), "{name} must be positive, but is {values:?}");
        }
        require!(
            padding.iter().all(|&value| value >= 0),
            "`padding` must not be negative, but is {padding:?}"
        );
        let window = |i: usize| Self {
            kernel: kernel[i],
            stride: stride[i],
            padding: padding[i],
            dilation: dilation[i],
        };
        Ok((0..rank).map(window).collect())
    }

    /// From its first element to its last.
    pub fn span(self) -> Size {
        self.dilation * (self.kernel - 1) + 1
    }

    /// At how many places it fits along an axis. With `ceil` the last may hang over the end, but it must
    /// start before the padding.
    pub fn places(self, size: Size, ceil: bool) -> Answer<Size> {
        let room = size + 2 * self.padding - self.span() + if ceil { self.stride - 1 } else { 0 };
        let last = room.div_euclid(self.stride);
        let places = last + Size::from(!ceil || last * self.stride < size + self.padding);
        let (span, padding) = (self.span(), self.padding);
        require!(places > 0, "a window of {span} does not fit in an axis of {size} with padding {padding}");
        Ok(places)
    }

    /// The smallest size that has this many places.
    pub fn covered(self, places: Size) -> Size {
        ((places - 1) * self.stride - 2 * self.padding).saturating_add(self.span()).min(u64::MAX.into())
    }
}

pub(super) fn places(windows: &[Window], sizes: &[Size], ceil: bool) -> Answer<Vec<Size>> {
    windows.iter().zip(sizes).map(|(window, &size)| window.places(size, ceil)).collect()
}
