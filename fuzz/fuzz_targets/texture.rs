//! Bytes to a case, run on the driver and judged.
#![no_main]

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target, fuzzer_mutate};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use texfuzz::fuzz_target::{Allocator, COUNTERS, RawInput, mutate, start, submit_input};

#[global_allocator]
static ALLOCATOR: Allocator<std::alloc::System> = Allocator(std::alloc::System);

/// libFuzzer takes these as coverage, beside that of the code. Nothing here reads them.
#[used]
#[unsafe(link_section = "__libfuzzer_extra_counters")]
static FEATURES: [AtomicU8; COUNTERS.next_multiple_of(8)] = [const { AtomicU8::new(0) }; _];

/// `cuInit` fails while AddressSanitizer guards its shadow gap, and the driver never frees all. The
/// other three options take a third of the time.
#[unsafe(no_mangle)]
extern "C" fn __asan_default_options() -> *const std::ffi::c_char {
    c"protect_shadow_gap=0:detect_leaks=0:\
    malloc_context_size=0:detect_stack_use_after_return=0:quarantine_size_mb=4"
        .as_ptr()
}

// See build.rs. In assembly, it is not instrumented itself.
std::arch::global_asm!(".globl ignore_comparison", "ignore_comparison:", "ret");

// Declaring the section's bounds in Rust would clash with the instrumentation's own declarations.
std::arch::global_asm!(
    ".pushsection .data.rel.ro, \"aw\"",
    ".balign 8",
    ".globl CODE_COUNTERS",
    "CODE_COUNTERS: .quad __start___sancov_cntrs, __stop___sancov_cntrs",
    ".popsection"
);

unsafe extern "C" {
    safe static CODE_COUNTERS: [usize; 2];
}

/// libFuzzer spends more on the generator's thousands of edges than the case costs, and the
/// features already say what was made.
fn forget_code_coverage() {
    let [start, end] = CODE_COUNTERS;
    // SAFETY: the section holds only counters, which libFuzzer itself zeroes before each input.
    unsafe { std::ptr::with_exposed_provenance_mut::<u8>(start).write_bytes(0, end - start) }
}

fuzz_target!(init: start(), |input: RawInput<'_>| -> Corpus {
    let keep = submit_input(input.0, forget_code_coverage, |feature| FEATURES[feature].store(1, Relaxed));
    if keep { Corpus::Keep } else { Corpus::Reject }
});

fuzz_mutator!(|room: &mut [u8], length: usize, most: usize, seed: u32| {
    mutate(&mut room[..most], length, seed, fuzzer_mutate)
});
