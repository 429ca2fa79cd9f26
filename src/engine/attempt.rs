//! One attempt at a case: the workers and the memory that it borrows.

use std::cell::{Cell, RefCell};

use super::memory::Reservation;
use super::{Engine, Reference};
use crate::evidence::{Live, Surroundings};
use crate::execute::{Session, Stage};
use crate::judge::{Role, Status, Verdict, fault_verdict};
use crate::plan::{Footprint, Plan, Seed, Trial};
use crate::side::{Build, Description, Lease, Pool, Side};
use crate::value::{Answer, Fault, Value};
use crate::variants::{self, Adapter, Variant};

pub(super) struct Attempt<'e> {
    pub engine: &'e Engine,
    /// Whether every worker must be one that has run nothing yet.
    needs_new_workers: bool,
    /// The cases that its workers ran last.
    earlier_cases: RefCell<Vec<String>>,
    reservation: Reservation<'e>,
    has_reserved: Cell<bool>,
}

impl<'e> Attempt<'e> {
    pub fn new(engine: &'e Engine) -> Self {
        let (earlier_cases, has_reserved) = Default::default();
        let reservation = engine.memory.reservation();
        Self { engine, needs_new_workers: false, earlier_cases, reservation, has_reserved }
    }

    pub fn in_new_workers(engine: &'e Engine) -> Self {
        Self { needs_new_workers: true, ..Self::new(engine) }
    }

    pub fn earlier_cases(self) -> Vec<String> {
        self.earlier_cases.into_inner()
    }

    /// `who` names the side in a message. A form that is loaded from a file needs a `new` worker.
    pub fn lease<'p>(&self, pool: &'p Pool, plan: &Plan, who: &str, new: bool) -> Answer<Lease<'p>> {
        let lease = if new || self.needs_new_workers { Pool::fresh_lease } else { Pool::lease };
        let lease =
            lease(pool, &plan.name).map_err(|fault| fault.about(format_args!("the {who} did not start")))?;
        let mut earlier = self.earlier_cases.borrow_mut();
        let is_other = |case: &String| *case != plan.name && !earlier.contains(case);
        let previous = lease.previous_case().map(str::to_owned).filter(is_other);
        earlier.extend(previous);
        Ok(lease)
    }

    /// Waits for the memory that the case's shapes show it to need. Call it once the workers have started,
    /// so that other cases do not wait for that too.
    pub fn reserve(&self, plan: &Plan) -> Answer<()> {
        if self.has_reserved.replace(true) {
            return Ok(());
        }
        match plan.outline().map(|outline| outline.footprint) {
            Ok(footprint) if footprint.state.is_some() => return self.reservation.grow(footprint.needed()),
            _ => self.reservation.wait_for_turn(),
        }
        Ok(())
    }

    /// Lends the live reference to `work`.
    pub fn with_reference<T>(&self, plan: &Plan, work: impl FnOnce(&mut Live<'_>) -> Answer<T>) -> Answer<T> {
        let pool = self.engine.references.of(plan.model())?.live();
        self.with_live(pool.ok_or_else(|| Fault::unsupported("a recording cannot be run again"))?, plan, work)
    }

    pub fn with_live<T>(
        &self,
        pool: &Pool,
        plan: &Plan,
        work: impl FnOnce(&mut Live<'_>) -> Answer<T>,
    ) -> Answer<T> {
        let mut lease = self.lease(pool, plan, "reference", false)?;
        let (mut side, description) = Adapter::new(&mut lease, pool.description(), plan, Variant::Eager);
        work(&mut Live::new(Session::new(&mut side, &description), self))
    }

    /// Lends the subject in one of its forms to `work`, with the plan as it is for that form.
    pub fn with_subject<T>(
        &self,
        pool: &Pool,
        plan: &Plan,
        variant: Variant,
        work: impl FnOnce(&Plan, &mut dyn Side, &Description) -> Answer<T>,
    ) -> Answer<T> {
        let mut subject = self.lease(pool, plan, "subject", variant.is_saved())?;
        let Some(lower) = plan.forms.lower.as_ref().filter(|_| variant.is_lowered()) else {
            let (mut side, description) =
                variants::subject_as(variant, &mut subject, pool, plan, &|| self.engine.draw(plan, None))?;
            self.reserve(plan)?;
            return work(plan, side.as_mut(), &description);
        };

        let backends = self.engine.backends.open(plan, &lower.to)?;
        let (mut backend, offered) =
            (self.lease(&backends, plan, "backend", variant.is_saved())?, backends.description());
        let dtype = if offered.dtypes.contains(&plan.dtype) { plan.dtype } else { plan.dtype_for(offered) };
        if !offered.dtypes.contains(&dtype) {
            return Err(Fault::unsupported(format_args!("the backend does not offer the type {dtype}")));
        }
        let sides = [(&mut subject as &mut dyn Side, pool.description()), (&mut backend, offered)];
        let (mut side, description) =
            variants::lowered(sides, plan, lower, variant, &self.engine.draw(plan, None)?.build)?;
        work(&plan.in_dtype(dtype).for_subject(&description), side.as_mut(), &description)
    }
}

/// The verdict once the instances that a side has kept are freed, which may itself go wrong.
pub(super) fn closed(live: &mut Live<'_>, role: Role, verdict: Verdict) -> Verdict {
    match live.reference.close() {
        Err(fault) if verdict.status < Status::Crashed => fault_verdict(role, Stage::Release, &fault),
        _ => verdict,
    }
}

impl Surroundings for Attempt<'_> {
    fn call_function(&self, plan: &Plan, function: &Build) -> Answer<Value> {
        self.engine.call_function(plan, function)
    }

    fn make_room(&self, plan: &Plan, trial: &Trial) -> Answer<()> {
        self.reservation.grow(Footprint::of(plan, trial, None).needed())
    }
}

impl Engine {
    /// A trial that no reference has seen. With no seed, its tensors are placeholders.
    pub(super) fn draw(&self, plan: &Plan, seed: Option<Seed>) -> Answer<Trial> {
        plan.draw(seed, &mut |function| self.call_function(plan, function))
    }

    /// Runs one of the `*_fn` keys: in Python if a side has it, and else in the harness.
    fn call_function(&self, plan: &Plan, function: &Build) -> Answer<Value> {
        let mut pools = self.reference().and_then(Reference::live).into_iter().chain(self.subject());
        match pools.find(|pool| pool.description().python) {
            Some(pool) => {
                Session::new(&mut pool.lease(&plan.name)?, pool.description()).call_function(function)
            }
            None => plan.target.evaluate(function),
        }
    }
}
