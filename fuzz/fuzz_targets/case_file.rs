//! Any text is refused with a message, or reads as a case that survives being written.
#![no_main]

use libfuzzer_sys::fuzz_target;
use texfuzz::Case;

fuzz_target!(|bytes: &[u8]| {
    match String::from_utf8_lossy(bytes).parse::<Case>() {
        Ok(case) => assert_eq!(case.to_toml().parse().as_ref(), Ok(&case)),
        Err(error) => assert!(error.to_string().contains(": ")),
    }
});
