//! The machine that the simulator poses as. No pose is a fault: texfuzz must find nothing in one.

use super::{CuResult, require};
use crate::{
    case::{Layout, Limits, Named, Sampler},
    device::cuda::{code, encode},
    model::deviation::{Deviation, Deviations},
};
use std::fs::File;

/// Optional calls that ZLUDA exports and does not implement.
const STUBS: &str =
    "cuMemcpy3DAsync=801,cuTexRefSetMaxAnisotropy=801,cuTexRefSetMipmapLevelBias=801";
/// The call of a process at which trouble with the machine strikes.
const TROUBLED_CALL: u64 = 2000;
/// Trouble strikes once in a working directory, and leaves this file there.
const TROUBLE_MARK: &str = ".texfuzz-simulated-trouble";

#[derive(Clone, Copy)]
pub struct Pose {
    /// 90 is compute capability 9.0.
    pub capability: u32,
    /// 12020 is CUDA 12.2.
    pub version: u32,
    pub watchdog: bool,
    pub mps: bool,
    pub exclusive: bool,
    /// Whether `cuGetProcAddress` is the only way to the other functions.
    pub hides_symbols: bool,
    /// Whether the devices are MIG instances of one card.
    pub mig: bool,
    /// Whether surfaces are smaller, and mappings coarser, than NVIDIA's are today.
    pub has_other_limits: bool,
    /// The known deviations that this driver no longer has.
    pub mended: Deviations,
}

impl Default for Pose {
    fn default() -> Self {
        Self {
            capability: 90,
            version: 13_000,
            watchdog: false,
            mps: false,
            exclusive: false,
            hides_symbols: false,
            mig: false,
            has_other_limits: false,
            mended: Deviations::NONE,
        }
    }
}

impl Pose {
    /// Takes the poses out of a comma-separated list, and gives back the rest.
    pub fn split(list: &str) -> Result<(Self, String), String> {
        let (mut pose, mut rest) = (Self::default(), Vec::new());
        for entry in list.split(',').map(str::trim) {
            let malformed = |example| format!("`{entry}` is not of the form `{example}`");
            match (
                entry,
                entry.strip_prefix("sm_"),
                entry.strip_prefix("cuda-"),
            ) {
                (_, Some(number), _) => {
                    pose.capability = number.parse().map_err(|_| malformed("sm_86"))?
                }
                (_, _, Some(release)) => {
                    pose.version = version(release).ok_or_else(|| malformed("cuda-12.2"))?
                }
                ("watchdog", ..) => pose.watchdog = true,
                ("mps", ..) => pose.mps = true,
                ("exclusive", ..) => pose.exclusive = true,
                ("proc-address", ..) => pose.hides_symbols = true,
                ("mig", ..) => pose.mig = true,
                ("other-limits", ..) => pose.has_other_limits = true,
                ("stubs", ..) => rest.push(STUBS),
                _ if let Some(name) = entry.strip_prefix("mended-") => {
                    let unknown = || format!("there is no known deviation `{name}` to mend");
                    (pose.mended).insert(Deviation::from_name(name).ok_or_else(unknown)?)
                }
                _ => rest.push(entry),
            }
        }
        Ok((pose, rest.join(",")))
    }

    /// This machine's limits, given the usual ones.
    pub fn limit(self, mut limits: Limits) -> Limits {
        if self.has_other_limits {
            (limits.surface.d2, limits.granularity) = ([4, 4], 8 << 20);
        }
        limits
    }

    /// Whether the driver has a known deviation, as NVIDIA's does.
    pub fn has(self, deviation: Deviation) -> bool {
        !self.mended.contains(deviation)
    }

    /// The error that ruins the context at this call of the process, if any.
    pub fn trouble(self, call: u64) -> Option<u32> {
        let code = if self.watchdog {
            code::LAUNCH_TIMEOUT
        } else {
            code::MPS_CLIENT_TERMINATED
        };
        let is_due = (self.watchdog || self.mps) && call == TROUBLED_CALL;
        (is_due && File::create_new(TROUBLE_MARK).is_ok()).then_some(code)
    }

    /// In exclusive mode, a lock that one process of a working directory can hold.
    pub fn claim_device(self) -> CuResult<Option<File>> {
        let claim = || {
            File::open(".")
                .ok()
                .filter(|folder| folder.try_lock().is_ok())
        };
        let claimed = self
            .exclusive
            .then(|| claim().ok_or(code::DEVICE_UNAVAILABLE));
        claimed.transpose()
    }

    /// Refuses what is past this machine's limits, and the enumerators and flags that this
    /// release's header lacks.
    pub fn admit(self, layout: &Layout, sampler: &Sampler) -> CuResult {
        require(self.limit(Limits::DOCUMENTED).exceeded(layout).is_none())?;
        let release = match encode::format(layout.format, layout.channels) {
            ..=0x20 => 0,
            0x50 => 12_080,
            _ => 11_050,
        };
        require(release <= self.version && (!sampler.seamless || self.version >= 11_060))
    }

    /// Since CUDA 10, PTX m.n came with CUDA (m + 4).n, or before it.
    pub fn admit_ptx(self, text: &str, target: u32) -> CuResult {
        let mut words = text
            .split_whitespace()
            .skip_while(|&word| word != ".version");
        let ptx = words.nth(1).and_then(version);
        let release = ptx.map_or(0, |ptx| if ptx < 7000 { 10_000 } else { ptx + 4000 });
        require(release <= self.version).or(Err(code::UNSUPPORTED_PTX_VERSION))?;
        require(target <= self.capability).or(Err(code::INVALID_PTX))
    }
}

fn version(text: &str) -> Option<u32> {
    let (major, minor) = text.split_once('.')?;
    let [major, minor] = [major, minor].map(|number| number.parse::<u8>().ok());
    Some(1000 * u32::from(major?) + 10 * u32::from(minor?))
}
