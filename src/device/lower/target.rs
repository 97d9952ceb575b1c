//! What lowering knows of a device, and which cases that device is given.

use crate::{
    case::{Allocator, Binding, Bound, Case, Compile, Environment, Limits, Op, ResultType, Step},
    device::{
        cuda::{
            function::{Call, Function},
            reference,
            version::{self, Version},
        },
        kernel::Program,
    },
    model::deviation,
};

/// How the reason starts when a case is withheld through no lack of the driver.
pub const NOT_LAUNCHED: &str = "not launched, since";
/// A display's watchdog allows a launch 2 s or more. These many samples take a fraction of that on
/// a small GPU, as do these many fetches one after another in a thread.
const WATCHED_SAMPLES: usize = 1 << 29;
const WATCHED_THREAD: usize = 1 << 17;

#[derive(Clone)]
pub struct Target {
    pub limits: Limits,
    /// 90 is compute capability 9.0.
    pub capability: u32,
    /// The device whose launch guard applies. An exported program has none, and a warning instead.
    pub guarded: Option<Environment>,
    /// Whether there is pinned memory to be had, with streams and queued copies.
    pub can_pin: bool,
    pub version: Version,
    pub has_watchdog: bool,
    /// Those of [`Self::QUEUES`] and [`Self::SETTERS`] that the driver lacks.
    pub lacking: Vec<Function>,
    /// Whether the repeats of a launch are the layers of one grid, which puts them on different
    /// multiprocessors.
    pub spreads: bool,
}

/// A device that lacks nothing.
impl Default for Target {
    fn default() -> Self {
        Self {
            limits: Limits::DOCUMENTED,
            capability: u32::MAX,
            guarded: None,
            can_pin: true,
            version: Version::UNKNOWN,
            has_watchdog: false,
            lacking: Vec::new(),
            spreads: false,
        }
    }
}

impl Target {
    /// Without one of these, copies are plain and memory is pageable.
    pub const QUEUES: [Function; 6] = [
        Function::cuMemcpyHtoDAsync,
        Function::cuMemcpy3DAsync,
        Function::cuStreamCreate,
        Function::cuStreamWaitEvent,
        Function::cuEventCreate,
        Function::cuEventRecord,
    ];
    /// These are left out where they would change nothing.
    pub const SETTERS: [Function; 4] = [
        Function::cuTexRefSetMipmapFilterMode,
        Function::cuTexRefSetMipmapLevelBias,
        Function::cuTexRefSetMipmapLevelClamp,
        Function::cuTexRefSetMaxAnisotropy,
    ];

    /// Drops the calls on a reference that the driver lacks and the case can do without.
    pub(super) fn drop_needless(&self, calls: &mut Vec<Call>, case: &Case, bound: &Bound) {
        let is_read_back = |step: &Step| matches!(step, Step::Describe { .. });
        if self.lacking.is_empty() || case.steps.iter().any(is_read_back) {
            return;
        }
        let is_needless = |it| reference::is_needless(it, &bound.layout, &bound.sampler);
        calls.retain(|call| !(self.lacking.contains(&call.function) && is_needless(call.function)));
    }

    /// Whether a launch of so many copies of a case's work ends well before a watchdog would end it.
    pub fn is_brief(&self, case: &Case, copies: u32) -> bool {
        if !self.has_watchdog {
            return true;
        }
        // An anisotropic fetch may take 16 samples in each of two levels.
        let has_gradients = case
            .fetches
            .iter()
            .any(|fetch| fetch.instruction.op == Op::Grad);
        let (schedule, samples) = (case.schedule(), if has_gradients { 32 } else { 1 });
        schedule.fetches() * samples * copies as usize <= WATCHED_SAMPLES
            && schedule.fetches_per_thread() <= WATCHED_THREAD
    }

    /// False for a case that breaks a requirement, which reaches the create and bind calls and no
    /// further. The error says why this device cannot run a valid case.
    pub(super) fn launches(&self, case: &Case) -> Result<bool, String> {
        if case
            .misuse(&self.limits)
            .is_some_and(|misuse| !misuse.harmless)
        {
            return Ok(false);
        }
        let guard = self
            .guarded
            .as_ref()
            .and_then(|device| deviation::withholds(case, device));
        if let Some(reason) = guard {
            return Err(format!("{NOT_LAUNCHED} {reason}"));
        }
        let Some(target) = self.ptx_target(case) else {
            let (own, wanted) = (self.capability, case.kernel.compile.target);
            return Err(format!(
                "{NOT_LAUNCHED} sm_{own} cannot run a kernel for sm_{wanted}"
            ));
        };
        if let Some(reason) = version::too_new(case, target, self.version) {
            return Err(reason);
        }
        if !self.is_brief(case, 1) {
            return Err(format!(
                "{NOT_LAUNCHED} it could outlast the display's watchdog"
            ));
        }
        for layout in &case.layouts() {
            let is_mapped = layout.allocator == Allocator::Virtual || layout.allocator.has_pool();
            if is_mapped && self.limits.granularity == 0 {
                return Err("cuMemGetAllocationGranularity gives no answer".into());
            }
            if let Some((name, _, limit)) = self.limits.exceeded(layout) {
                let (resource, shape) = (layout.resource, layout.shape);
                return Err(format!(
                    "this device limits the {name} of a {shape} {resource} texture to {limit}"
                ));
            }
        }
        Ok(true)
    }

    /// The target to compile for, if the device can run the case's. Only the default gives way.
    fn ptx_target(&self, case: &Case) -> Option<u32> {
        let wanted = case.kernel.compile.target;
        // Only half results need more than the first Maxwell GPUs have (PTX-7).
        let has_halves = (case.fetches.iter()).any(|it| it.instruction.result == ResultType::F16);
        let older = Compile::TARGETS
            .into_iter()
            .chain((!has_halves).then_some(50))
            .filter(|&target| target >= Compile::RESIDENCY_TARGET || !case.has_residency())
            .filter(|&target| target <= wanted.min(self.capability));
        older
            .max()
            .filter(|&target| target == wanted || wanted == Compile::default().target)
    }

    pub fn program(&self, case: &Case, binding: Binding) -> Program {
        let mut program = Program::new(case, binding);
        program.kernel.compile.target = self
            .ptx_target(case)
            .unwrap_or(program.kernel.compile.target);
        program
    }

    /// The kernels that a case launches, without the cost of lowering it.
    pub fn programs(&self, case: &Case) -> Vec<Program> {
        let launched = case
            .bindings()
            .iter()
            .filter(|_| self.launches(case) == Ok(true));
        launched
            .map(|&binding| self.program(case, binding))
            .collect()
    }
}
