//! What a copy writes, what it waits for, and what can be wrong with it.

use super::{deviations, memory::Rows, process::Process, refusals};
use crate::{
    device::cuda::abi::*,
    tools::capture::journal::{Call, Timing},
};

/// `CU_MEMORYTYPE_UNIFIED`
const MEMORY_UNIFIED: u32 = 4;

impl Process {
    pub fn copied(&mut self, call: &Call, copy: &Copy3d) {
        let [from, to] = [copy.from, copy.to].map(|side| self.memories.of_side(&side));
        if call.result != 0 {
            if refusals::is_refused(call) {
                let broken = refusals::of_copy(copy, &self.memories);
                self.problems.add(refusals::refused(
                    call,
                    &refusals::describe_copy(copy),
                    broken,
                ));
            }
            // The failed call is the cause of whatever then stays unwritten.
            return to
                .iter()
                .for_each(|place| place.memory.borrow_mut().written = None);
        }
        let [from, to] = [from, to].map(|place| place.filter(|it| !it.is_released()));
        self.problems.extend(deviations::of_copy(
            call,
            copy,
            [from.as_ref(), to.as_ref()],
        ));
        self.enqueue(call);
        if call.timing == Timing::AtOnce {
            self.order.stream_done(call.stream);
        }
        let Some(to) = to else {
            // A queued copy to pageable memory returns only when it is done, and one to pinned
            // memory can be watched for.
            if call.timing == Timing::Queued {
                self.order.stream_done(call.stream);
            }
            return;
        };
        let rows = to.rows_of(&copy.to, copy);
        to.memory.borrow_mut().write(call.name, rows);
        if call.timing == Timing::Queued && rows.bytes() > 0 {
            self.order.upload(call, to, rows);
        }
    }

    /// A batch counts in the elements of its arrays.
    pub fn batch_copied(&mut self, call: &Call, batch: Option<BatchCopy>) {
        let Some(BatchCopy {
            from,
            to,
            extent: [width, height, depth],
            ..
        }) = batch
        else {
            let refused = refusals::is_refused(call)
                .then(|| refusals::refused(call, "a batch of copies", None));
            self.problems.extend(refused);
            return self.unseen_writes();
        };
        let arrays = [from, to].into_iter().filter(|it| it.kind == OPERAND_ARRAY);
        let elements =
            arrays.map(|it| Some(self.memories.array(it.handle)?.layout()?.element_bytes()));
        let Some(element) = elements.max().unwrap_or(Some(1)) else {
            return self.unseen_writes();
        };
        let [from, to] = [from, to].map(
            |Operand {
                 kind,
                 handle,
                 numbers: [first, second, third],
             }| {
                let (bytes, side) = (first.saturating_mul(element), CopySide::default());
                match kind {
                    OPERAND_ARRAY => CopySide {
                        memory: MEMORY_ARRAY,
                        array: handle as usize,
                        x_bytes: bytes,
                        y: second,
                        z: third,
                        ..side
                    },
                    _ => CopySide {
                        memory: MEMORY_UNIFIED,
                        device: handle,
                        pitch: bytes,
                        height: second,
                        ..side
                    },
                }
            },
        );
        self.copied(
            call,
            &Copy3d {
                from,
                to,
                row_bytes: width.saturating_mul(element),
                height,
                depth,
            },
        );
    }

    pub fn filled(&mut self, call: &Call, address: u64, rows: Rows) {
        self.enqueue(call);
        match self.memories.at(address) {
            Some(place) => place.memory.borrow_mut().write(
                call.name,
                Rows {
                    start: place.offset,
                    ..rows
                },
            ),
            // It may be a flag in host memory.
            None => self.order.may_signal(call.stream),
        }
    }
}
