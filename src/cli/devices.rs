//! `texfuzz devices`

use super::common::{Common, Done, status_of, with_advice};
use crate::{case::printable, device::isolated::Isolated, status::Status};

pub fn run(common: &Common) -> Done {
    let count = Isolated::device_count(&common.settings(0)).map_err(with_advice)?;
    let each = (0..count).map(|ordinal| status_of(show(common, ordinal)));
    each.max()
        .ok_or_else(|| "the driver shows no device".into())
}

fn show(common: &Common, ordinal: u32) -> Done {
    let device = Isolated::open(common.settings(ordinal))
        .map_err(|error| format!("device {ordinal}: {error}"))?;
    let (info, profile) = (&device.info, device.oracle.profile);
    let environment = &info.environment;
    if common.json {
        let line = serde_json::json!({
            "ordinal": ordinal, "device": environment.device, "arch": environment.arch,
            "driver": environment.driver, "simulated": environment.simulated, "profile": profile,
            "multiprocessors": info.multiprocessors, "missing_functions": info.missing,
        });
        say!("{line}");
    } else {
        say!(
            "{ordinal}: {}, {} multiprocessors, {profile} profile",
            printable(&environment.to_string()),
            info.multiprocessors
        );
        if !info.missing.is_empty() {
            say!("   the driver lacks {}", info.missing.join(", "));
        }
    }
    Ok(Status::Clean)
}
