//! The host of the C ABI: a shared library as a side.

mod abi;
mod buffer;
mod entry;
mod lend;
mod load;
mod read;

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::ptr;

use self::entry::{Entry, Turn};
use self::lend::{Loan, Placement};
use self::read::malformed;
use super::live_calls::LiveCalls;
use super::{Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, Side};
use crate::value::{Answer, Args, Fault, Kind, Map, Mode, State, Tensor, Value, did_you_mean};

pub(super) struct LibrarySide {
    table: abi::Side,
    description: Description,
    instances: HashMap<InstanceId, Instance>,
    /// For each call that a backward pass may follow, its position in its instance's `calls`.
    awaiting_backward: LiveCalls<usize>,
    last_id: u64,
}

/// What the library built. Dropping it releases it.
struct Instance {
    table: abi::Side,
    pointer: abi::Opaque,
    build: *const abi::Build,
    /// The positions in the loan of the buffers that hold the state and the constructor's arguments.
    build_buffers: Range<usize>,
    calls: Vec<LentCall>,
    loan: Loan,
}

/// A call that the library accepted, and so must release.
struct LentCall {
    /// The positions in the loan of the buffers that were lent for it.
    buffers: Range<usize>,
    handle: abi::Opaque,
    request: *const abi::Call,
    args: Args,
    placement: Placement,
}

impl LibrarySide {
    pub fn open(path: &Path) -> Answer<Self> {
        Ok(Self::new(load::table(path)?, &path.file_name().unwrap_or_default().to_string_lossy()))
    }

    /// The embedded C++ reference.
    pub fn native() -> Answer<Self> {
        let mut side = Self::new(load::native_table()?, "native");
        side.description.name = format!("nnparity {} (C++)", env!("CARGO_PKG_VERSION"));
        Ok(side)
    }

    fn new(table: abi::Side, unnamed: &str) -> Self {
        Self {
            table,
            description: load::describe(&table, unnamed),
            instances: HashMap::new(),
            awaiting_backward: LiveCalls::default(),
            last_id: 0,
        }
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn instance(&mut self, id: InstanceId) -> Answer<&mut Instance> {
        self.instances.get_mut(&id).ok_or_else(|| Fault::broke("the instance was released, or never built"))
    }

    /// Refuses what the library's table does not list, so that a library need not check that itself.
    fn check_listed(&self, build: &Build) -> Answer<()> {
        let Description { modules, functions, dtypes, graphs, .. } = &self.description;
        let names = if build.kind == Kind::Function { functions } else { modules };
        let lacking = match &build.graph {
            Some(_) if !graphs => "graphs".to_owned(),
            None if !names.contains(&build.name) => format!("`{}`", build.name),
            _ if !dtypes.contains(&build.dtype) => build.dtype.to_string(),
            _ => return Ok(()),
        };
        Err(Fault::unsupported(format_args!("the library does not offer {lacking}")))
    }
}

impl Side for LibrarySide {
    fn describe(&mut self) -> Answer<Description> {
        Ok(self.description.clone())
    }

    fn build(&mut self, build: &Build) -> Answer<InstanceId> {
        self.check_listed(build)?;
        let mut loan = Loan::default();
        let request = lend_build(&mut loan, build)?;
        let (mut pointer, mut status) = (ptr::null_mut(), abi::OK);
        let outcome = self.table.build.map(|enter| {
            Entry::new("build", "result", &mut loan, None).run(&mut |host| {
                // SAFETY: the request lives in the loan, as long as the instance.
                status = unsafe { enter(host, request, &raw mut pointer) };
                status
            })
        });
        let table = self.table;
        // If the library reported success, it must get its `release`, even if the host then finds a fault.
        let built = (status == abi::OK).then(|| Instance {
            table,
            pointer,
            build: request,
            build_buffers: 0..loan.buffer_count(),
            calls: vec![],
            loan,
        });
        outcome.transpose()?;
        let id = InstanceId(self.next_id());
        self.instances.extend(built.map(|instance| (id, instance)));
        Ok(id)
    }

    fn call(&mut self, instance: InstanceId, call: &Call, host: &mut dyn Host) -> Answer<Called> {
        let id = CallId(self.next_id());
        let built = self.instance(instance)?;
        let position = built.calls.len();
        let called = built.call(id, call, host)?;
        self.awaiting_backward.insert(instance, id, position);
        Ok(called)
    }

    fn backward(
        &mut self,
        call: CallId,
        upstream: &[Tensor],
        host: &mut dyn Host,
    ) -> Answer<Option<Gradients>> {
        let unknown = || Fault::broke("the call was released, or its backward pass has run");
        let (instance, position) = self.awaiting_backward.remove(call).ok_or_else(unknown)?;
        self.instance(instance)?.backward(position, upstream, host)
    }

    fn state(&mut self, instance: InstanceId) -> Answer<Option<State>> {
        let Instance { table, pointer, build, build_buffers, loan, .. } = self.instance(instance)?;
        let Some(enter) = table.state else { return Ok(None) };
        loan.watch(build_buffers.clone());
        // SAFETY: the instance and its request are alive.
        let answer = Entry::new("state", "state", loan, None)
            .ask(&mut |host| unsafe { enter(host, *pointer, *build) })?;
        answer.to().map_err(|why| malformed("state", format_args!("is not a map of tensors: {why}")))
    }

    fn release(&mut self, instance: InstanceId) -> Answer<()> {
        self.awaiting_backward.release(instance);
        self.instances.remove(&instance).map_or(Ok(()), |mut built| built.loan.check_all_guards())
    }
}

impl Instance {
    fn call(&mut self, id: CallId, call: &Call, host: &mut dyn Host) -> Answer<Called> {
        let enter = self.table.call.expect("checked when the library was loaded");
        let first_buffer = self.loan.buffer_count();
        self.loan.watch(self.build_buffers.clone());
        let mut message = self.loan.message("the argument");
        let (args, placement) = (message.args(&call.args)?, message.placement);
        let request = abi::Call {
            size: size_of::<abi::Call>(),
            build: self.build,
            path: self.loan.name(&call.path)?,
            args,
            mode: call.mode.map_or(0, |mode| if mode == Mode::Train { 1 } else { 2 }),
            grad: call.grad.into(),
            trace: call.trace.into(),
            seed: call.seed,
            plain: call.plain.into(),
        };
        let request = self.loan.keep(request);
        let (mut handle, mut status) = (ptr::null_mut(), abi::OK);
        let output = Entry::new("call", "output", &mut self.loan, Some(host)).ask(&mut |host| {
            // SAFETY: the instance is alive, and the request lives as long.
            status = unsafe { enter(host, self.pointer, request, &raw mut handle) };
            status
        });
        let live = LentCall {
            buffers: first_buffer..self.loan.buffer_count(),
            handle,
            request,
            args: call.args.clone(),
            placement,
        };
        let changed = self.changes(&live);
        if status == abi::OK {
            self.calls.push(live);
        }
        let mut called = Called::new(id, output?);
        called.changed = changed?;
        if self.table.features & abi::MARKS_READS != 0 {
            // SAFETY: the request and its maps are the loan's own.
            unsafe {
                let build = &*self.build;
                called.unread_args = [unread(&build.args.map), unread(&args.map)].concat();
                called.unread_state = build.state.as_ref().map(|state| unread(state)).unwrap_or_default();
            }
        }
        Ok(called)
    }

    fn backward(
        &mut self,
        index: usize,
        upstream: &[Tensor],
        host: &mut dyn Host,
    ) -> Answer<Option<Gradients>> {
        let Some(enter) = self.table.backward else { return Ok(None) };
        // Each gradient gets its own buffer, so that a library may change one in place.
        let lend = |(i, tensor): (usize, &Tensor)| {
            self.loan.message("the upstream gradient").value(&i.to_string(), &tensor.clone().into())
        };
        let upstream = upstream.iter().enumerate().map(lend).collect::<Answer<_>>()?;
        let upstream = self.loan.keep_all(upstream);
        let upstream = self.loan.keep(upstream);
        let live = &self.calls[index];
        self.loan.watch(self.build_buffers.clone());
        self.loan.watch(live.buffers.clone());
        let answer = Entry::new("backward", "gradients", &mut self.loan, Some(host))
            // SAFETY: the instance, the call and what was lent to them are alive.
            .ask(&mut |host| unsafe { enter(host, self.pointer, live.request, live.handle, upstream) })?;
        self.changes(live)?;
        gradients(&answer)
    }

    /// The arguments that the library has changed. That is an error unless it declares that it does so.
    fn changes(&self, call: &LentCall) -> Answer<Map<Tensor>> {
        let changed = self.loan.changes(&call.args, &call.placement)?;
        match changed.keys().next() {
            Some(name) if self.table.features & abi::CHANGES_ARGUMENTS == 0 => {
                Err(Fault::broke(format_args!(
                    "the library changed its argument `{name}`, but its `features` lack NNP_CHANGES_ARGUMENTS"
                )))
            }
            _ => Ok(changed),
        }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        let _turn = Turn::take();
        // SAFETY: each pointer came from a successful entry and is released once, while the loan stands.
        unsafe {
            if let Some(release_call) = self.table.release_call {
                self.calls.iter().for_each(|call| release_call(self.pointer, call.handle));
            }
            if let Some(release) = self.table.release {
                release(self.pointer);
            }
        }
    }
}

fn lend_build(loan: &mut Loan, build: &Build) -> Answer<*const abi::Build> {
    let state = build.state.as_ref().map(|state| {
        let state = state.iter().map(|(name, tensor)| (name.clone(), tensor.clone().into())).collect();
        let lent = loan.message("the state").map("", &state)?;
        Answer::Ok(loan.keep(lent))
    });
    let state = state.transpose()?.unwrap_or(ptr::null());
    let graph = build.graph.as_ref().map(|graph| loan.message("the constant").pointer("graph", graph));
    let delegated: Vec<Value> = build.delegated.iter().map(|path| path.as_str().into()).collect();
    let methods = build.compile_spec.iter().map(|(method, options)| (method.clone(), options.clone().into()));
    let request = abi::Build {
        size: size_of::<abi::Build>(),
        kind: match build.kind {
            Kind::Module | Kind::Model => 0,
            Kind::Function => 1,
            Kind::Constructor => 2,
        },
        name: loan.name(&build.name)?,
        args: loan.message("the constructor's argument").args(&build.args)?,
        state,
        dtype: build.dtype.into(),
        case_dtype: build.case_dtype.into(),
        seed: build.seed,
        graph: graph.transpose()?.unwrap_or(ptr::null()),
        delegated: loan.message("the path").list("", &delegated)?,
        compile_spec: loan.message("the compile spec").map("", &methods.collect())?,
    };
    Ok(loan.keep(request))
}

/// The keys of a lent map that `nnp_get` was never asked for.
unsafe fn unread(map: &abi::Slice<abi::Entry>) -> Vec<String> {
    // SAFETY: the caller passes a map of a loan that still stands.
    unsafe {
        let entries = std::slice::from_raw_parts(map.start, map.count);
        entries.iter().filter(|entry| entry.read == 0).filter_map(|entry| read::text(entry.key)).collect()
    }
}

fn gradients(answer: &Value) -> Answer<Option<Gradients>> {
    let parts: Option<Map<Map<Option<Tensor>>>> = answer.to().map_err(|why| {
        malformed(
            "gradients",
            format_args!("must map \"arguments\" and \"parameters\" to maps of tensors: {why}"),
        )
    })?;
    let Some(parts) = parts else { return Ok(None) };
    let mut gradients = Gradients::default();
    for (key, part) in parts {
        let part = part.into_iter().filter_map(|(name, gradient)| Some((name, gradient?))).collect();
        match key.as_str() {
            "arguments" => gradients.arguments = part,
            "parameters" => gradients.parameters = part,
            _ => {
                let hint = did_you_mean(&key, ["arguments", "parameters"]);
                return Err(malformed("gradients", format_args!("has the unknown key `{key}`{hint}")));
            }
        }
    }
    Ok(Some(gradients))
}
