//! Carries a `tap!` from deep inside a user's model to the call that it is part of.
//!
//! A value arrives as `dyn Any`. A trait would not do: a crate that adapts a framework owns neither the
//! framework's tensor nor our trait, and so could not implement the one for the other.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use ndarray::{Array, ArrayViewMutD, Dimension, Ix0, Ix1, Ix2, Ix3, Ix4, Ix5, Ix6, IxDyn};

use super::Context;
use crate::value::{Answer, DType, Element, Fault, FaultKind, Tensor, for_element};

/// Shows a tensor to the harness, and gives the one to go on with if that is another.
type Exchange<'a> = dyn Fn(Tensor) -> Answer<Option<Tensor>> + 'a;
/// Does so for a value of one type, in place. `None` if it has another type.
type Converter = dyn Fn(&mut dyn Any, &Exchange<'_>) -> Option<Answer<()>>;

scoped_tls_hkt::scoped_thread_local! {
    static RUNNING_CALL: for<'a> &'a (dyn Fn(&str, &str, &mut dyn Any) + 'a)
}

/// How many taps have come from threads that run no call, and the last one's name.
static STRAYS: Mutex<(u64, String)> = Mutex::new((0, String::new()));

/// The types that a port's taps may have, beside ndarray's.
#[derive(Clone, Default)]
pub(super) struct TapTypes(HashMap<TypeId, Rc<Converter>>);

impl TapTypes {
    pub fn add<T: Any>(
        &mut self,
        read: impl Fn(&T) -> Answer<Tensor> + 'static,
        replace: impl Fn(&T, &Tensor) -> Answer<T> + 'static,
    ) {
        let convert = move |value: &mut T, exchange: &Exchange<'_>| {
            if let Some(replacement) = exchange(read(value)?)? {
                *value = replace(value, &replacement)?;
            }
            Ok(())
        };
        self.0.insert(
            TypeId::of::<T>(),
            Rc::new(move |value, exchange| Some(convert(value.downcast_mut()?, exchange))),
        );
    }

    /// Runs the user's code with its taps going to `cx`. It fails if one of them could not.
    pub fn listening<T>(&self, cx: &Context, work: impl FnOnce() -> Answer<T>) -> Answer<T> {
        nnparity_tap::listen(route);
        let (strays_before, _) = strays();
        let first_fault = RefCell::new(None);
        let hear = |name: &str, type_name: &str, value: &mut dyn Any| {
            let exchange = |tensor: Tensor| cx.show(name, &tensor.into())?.map(|new| new.to()).transpose();
            if let Err(fault) = self.convert(type_name, value, &exchange) {
                // A converter's refusal is no rejection of the case's input.
                let fault = Fault::new(FaultKind::Broke, format_args!("the tap `{name}`: {fault}"));
                first_fault.borrow_mut().get_or_insert(fault);
            }
        };
        let result = RUNNING_CALL.set(&hear, work)?;
        match (first_fault.take(), strays()) {
            (Some(fault), _) => Err(fault),
            (None, (count, name)) if count != strays_before => Err(Fault::broke(format_args!(
                "the tap `{name}` ran on another thread, where it cannot be compared; tap the value once it \
                 is back on the thread that called the model"
            ))),
            _ => Ok(result),
        }
    }

    fn convert(&self, type_name: &str, value: &mut dyn Any, exchange: &Exchange<'_>) -> Answer<()> {
        let converted = match self.0.get(&(*value).type_id()) {
            Some(convert) => convert(value, exchange),
            None => DType::ALL
                .into_iter()
                .find_map(|dtype| for_element!(dtype, T => convert_array::<T>(value, exchange))),
        };
        converted.unwrap_or_else(|| {
            Err(Fault::broke(format_args!(
                "`{type_name}` is no `Array` of ndarray 0.17; register the type with `Port::tappable`"
            )))
        })
    }
}

fn route(name: &str, type_name: &str, value: &mut dyn Any) {
    if RUNNING_CALL.is_set() {
        return RUNNING_CALL.with(|hear| hear(name, type_name, value));
    }
    let mut strays = STRAYS.lock().unwrap_or_else(PoisonError::into_inner);
    *strays = (strays.0 + 1, name.to_owned());
}

fn strays() -> (u64, String) {
    STRAYS.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// A replacement is written into the array, which so keeps its layout.
fn convert_array<T: Element>(value: &mut dyn Any, exchange: &Exchange<'_>) -> Option<Answer<()>> {
    fn view<T: Element, D: Dimension + 'static>(value: &mut dyn Any) -> Option<ArrayViewMutD<'_, T>> {
        value.downcast_mut::<Array<T, D>>().map(|array| array.view_mut().into_dyn())
    }
    let ranks = [
        view::<T, Ix0>,
        view::<T, Ix1>,
        view::<T, Ix2>,
        view::<T, Ix3>,
        view::<T, Ix4>,
        view::<T, Ix5>,
        view::<T, Ix6>,
        view::<T, IxDyn>,
    ];
    let view = ranks.into_iter().find(|view| view(value).is_some())?;
    let mut array = view(value)?;
    Some(exchange(array.view().into()).and_then(|replacement| {
        let elements = replacement.map(|tensor| tensor.to_vec::<T>()).transpose()?;
        array.iter_mut().zip(elements.into_iter().flatten()).for_each(|(old, new)| *old = new);
        Ok(())
    }))
}
