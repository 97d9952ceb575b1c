//! The machine that a report comes from.

use crate::case::ExportFacts;
use std::fs;

/// What a report says of the machine that texfuzz runs on.
#[derive(Clone, Default)]
pub struct Host {
    pub system: Option<String>,
    pub kernel: Option<String>,
    pub name: Option<String>,
    pub uuid: Option<String>,
}

impl Host {
    /// Nothing that identifies the machine.
    pub fn anonymous() -> Self {
        let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
        let system = release
            .lines()
            .find_map(|line| line.strip_prefix("PRETTY_NAME="));
        Self {
            system: system
                .map(|name| format!("{}, {}", name.trim_matches('"'), std::env::consts::ARCH)),
            kernel: kernel_setting("osrelease").map(|release| format!("Linux {release}")),
            ..Self::default()
        }
    }

    /// The machine of an earlier export.
    pub fn recorded(facts: &ExportFacts) -> Self {
        let known = |text: &String| Some(text.clone()).filter(|it| !it.is_empty());
        Self {
            system: known(&facts.system),
            kernel: known(&facts.kernel),
            ..Self::default()
        }
    }

    pub fn identified(uuid: Option<String>) -> Self {
        Self {
            name: kernel_setting("hostname"),
            uuid,
            ..Self::anonymous()
        }
    }
}

fn kernel_setting(name: &str) -> Option<String> {
    fs::read_to_string(format!("/proc/sys/kernel/{name}"))
        .ok()
        .map(|text| text.trim().into())
}
