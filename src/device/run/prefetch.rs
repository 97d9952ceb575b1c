//! Another thread built the list, so the arguments of each call would miss this core's cache.

use crate::device::{
    cuda::call::Argument,
    lower::{CallList, Contents, Op},
};
use prefetch_index::prefetch_index;

/// So many ops take about as long as a load from another core.
const AHEAD: usize = 6;

fn each<T>(items: &[T]) {
    (0..items.len()).for_each(|index| prefetch_index(items, index));
}

/// Asks for what the ops after this one will read, a level of pointers at a time.
pub fn after(list: &CallList, index: usize) {
    let op = |stages| list.ops.get(index + stages * AHEAD).map(|(_, op)| op);
    prefetch_index(&list.ops, index + 3 * AHEAD);
    match op(2) {
        Some(Op::Call(call)) => each(&call.arguments),
        Some(&Op::Fill(buffer)) => prefetch_index(&list.buffers, buffer),
        _ => {}
    }
    match op(1) {
        Some(Op::Call(call)) => call.arguments.iter().for_each(|argument| match argument {
            Argument::Struct(it) => each(&it.fields),
            Argument::Parameters(values) => each(values),
            _ => {}
        }),
        Some(&Op::Fill(buffer)) => {
            if let Contents::Words(words, _) = &list.buffers[buffer].contents {
                each(words);
            }
        }
        _ => {}
    }
}
