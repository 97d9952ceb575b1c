//! Running out of memory. Rust would abort, which a supervisor cannot tell from a driver's crash.
#![allow(unsafe_code)]

use super::{link::Socket, stop::Stop};
use std::{
    alloc::{GlobalAlloc, Layout},
    io::{self, Write},
    sync::{Arc, OnceLock},
};

/// In a child: the way to its supervisor, and the message, which could not be made later.
static LAST_WORDS: OnceLock<(Arc<Socket>, Vec<u8>)> = OnceLock::new();

pub(super) fn report_to(supervisor: Arc<Socket>) {
    let _ = LAST_WORDS.set((supervisor, Socket::framed(&Err::<(), _>(Stop::OutOfMemory))));
}

/// Another allocator, but one whose failure ends the program with status 2.
pub struct Allocator<A>(pub A);

#[inline]
fn checked(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        give_up()
    }
    memory
}

#[cold]
fn give_up() -> ! {
    match LAST_WORDS.get() {
        Some((supervisor, message)) => supervisor.send_framed(message),
        None => drop(io::stderr().write_all(b"texfuzz: texfuzz itself ran out of memory\n")),
    }
    signal_hook::low_level::exit(2)
}

// SAFETY: every call goes to `A` unchanged, and whatever returns is `A`'s answer.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Allocator<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        checked(unsafe { self.0.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        checked(unsafe { self.0.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        checked(unsafe { self.0.realloc(memory, layout, bytes) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { self.0.dealloc(memory, layout) }
    }
}
