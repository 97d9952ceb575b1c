//! The PTX around the fetches: loop, branches, helper functions, arithmetic and stores.

use super::{CONSTANT_HANDLES, Lines, Program, emit, fill, record, reference_name};
use crate::case::{Arithmetic, Branch, FACTORS, Factor, Handles, Helper, Precision};
use crate::device::cuda::version;
use std::ops::Range;

const TEMPLATE: &str = include_str!("../../../kernels/fetch.ptx");

impl Program {
    pub fn ptx(&self) -> String {
        let slots = if self.accumulates() {
            1
        } else {
            self.reads() * self.groups().len()
        };
        fill(
            TEMPLATE,
            &[
                (
                    "version",
                    version::fetch_ptx(self.kernel.compile.target, self.has_residency()).0,
                ),
                ("target", &self.kernel.compile.target.to_string()),
                ("declarations", &self.declarations()),
                ("parameters", &self.handle_list(".param .u64 handle")),
                (
                    "bounds",
                    if self.wide_block {
                        " .maxntid 1024, 1, 1"
                    } else {
                        ""
                    },
                ),
                ("registers", self.registers().0.trim_end()),
                ("record_bytes", &self.record_bytes().to_string()),
                ("thread_bytes", &(4 * self.width * slots).to_string()),
                ("body", self.body().0.trim_end()),
            ],
        )
    }

    pub(super) fn reads(&self) -> usize {
        self.kernel.taps as usize * self.kernel.trips as usize
    }

    fn accumulates(&self) -> bool {
        self.kernel.arithmetic.is_some_and(|math| math.accumulate)
    }

    /// A read runs one site of each group.
    fn groups(&self) -> Vec<Range<usize>> {
        let size = if self.kernel.branch == Branch::None {
            1
        } else {
            self.sites.len()
        };
        (0..self.sites.len())
            .step_by(size)
            .map(|first| first..first + size)
            .collect()
    }

    fn handle_list(&self, prefix: &str) -> String {
        (0..self.handle_parameters())
            .map(|handle| format!(", {prefix}{handle}"))
            .collect()
    }

    fn registers(&self) -> Lines {
        let mut lines = Lines::default();
        // As in nvcc's PTX, a numbered set is declared alone. Other parsers take no more.
        emit!(lines, ".reg .pred %p, %runs;  .reg .b16 %h<4>;");
        emit!(lines, ".reg .b64 %record, %out, %address, %handle;");
        emit!(lines, ".reg .b32 %thread, %read, %trip, %layer, %lod;");
        emit!(
            lines,
            ".reg .b32 %a<3>;  .reg .b32 %c<3>;  .reg .b32 %w<4>;"
        );
        emit!(lines, ".reg .b32 %dx<4>;  .reg .b32 %dy<4>;");
        if self.has_residency() {
            emit!(lines, ".reg .pred %resident;");
        }
        if let Some(Arithmetic { precision, .. }) = self.kernel.arithmetic {
            emit!(lines, ".reg .{precision} %value, %other;");
        }
        if self.handle_parameters() > 0 {
            emit!(lines, ".reg .b64 %given<{}>;", self.handle_parameters());
        }
        for handle in 0..self.handle_parameters() {
            emit!(lines, "ld.param.u64 %given{handle}, [handle{handle}];");
        }
        lines
    }

    fn declarations(&self) -> String {
        let declare = |texture| format!(".global .texref {};\n", reference_name(texture));
        let mut text: String = self.references().into_iter().map(declare).collect();
        if self.kernel.handles == Handles::Constant {
            text += &format!(
                ".visible .const .align 8 .u64 {CONSTANT_HANDLES}[{}];\n",
                self.handle_count()
            );
        }
        if let Some(Arithmetic {
            precision,
            factor: Factor::Fixed | Factor::Counter,
            ..
        }) = self.kernel.arithmetic
        {
            // As bytes, which is how nvcc initializes an array.
            let bytes = FACTORS.into_iter().flat_map(|factor| match precision {
                Precision::Single => (factor as f32).to_le_bytes().to_vec(),
                Precision::Double => factor.to_le_bytes().to_vec(),
            });
            let bytes: Vec<_> = bytes.map(|byte| byte.to_string()).collect();
            let (count, bytes) = (bytes.len(), bytes.join(", "));
            text += &format!(".visible .const .align 8 .b8 factors[{count}] = {{{bytes}}};\n");
        }
        if self.kernel.helper != Helper::None {
            text.extend(self.groups().into_iter().map(|group| self.helper(group)));
        }
        text
    }

    fn helper(&self, group: Range<usize>) -> String {
        let mut lines = self.registers();
        emit!(lines, "ld.param.u64 %record, [record];");
        emit!(lines, "ld.param.u32 %thread, [thread];");
        emit!(lines, "ld.param.u32 %read, [read];");
        self.print_group(&mut lines, group.clone(), 0);
        (0..self.width)
            .for_each(|word| emit!(lines, "st.param.b32 [words+{}], %w{word};", 4 * word));
        emit!(lines, "ret;");
        format!(
            "\n.func (.param .align 4 .b8 words[16]) helper{}(.param .u64 record, .param .u32 thread, .param .u32 read{})\n{{\n{}}}\n",
            group.start,
            self.handle_list(".param .u64 handle"),
            lines.0,
        )
    }

    fn body(&self) -> Lines {
        let mut lines = Lines::default();
        let (taps, trips) = (self.kernel.taps as usize, self.kernel.trips);
        emit!(lines, "mov.u32 %read, 0;  mov.u32 %trip, 0;");
        if trips > 1 {
            lines.0 += "LOOP:\n";
            if self.kernel.rolled {
                emit!(lines, ".pragma \"nounroll\";");
            }
        }
        let several_slots = !self.accumulates() && self.reads() * self.groups().len() > 1;
        for tap in 0..taps {
            for group in self.groups() {
                match self.kernel.helper {
                    Helper::None => self.print_group(&mut lines, group, tap),
                    Helper::Called => self.print_call(&mut lines, group.start),
                }
                match self.kernel.arithmetic {
                    Some(arithmetic) => print_arithmetic(&mut lines, arithmetic),
                    None => self.print_store(&mut lines),
                }
                if several_slots {
                    emit!(lines, "add.u64 %out, %out, {};", 4 * self.width);
                }
            }
            if self.reads() > 1 {
                emit!(lines, "add.u32 %read, %read, 1;");
            }
        }
        if trips > 1 {
            emit!(lines, "add.u32 %trip, %trip, 1;");
            emit!(lines, "setp.lt.u32 %p, %trip, {trips};");
            emit!(lines, "@%p bra LOOP;");
        }
        lines
    }

    /// `tap` keeps the labels of each copy apart.
    fn print_group(&self, lines: &mut Lines, group: Range<usize>, tap: usize) {
        if group.len() == 1 {
            return self.print_fetch(lines, group.start);
        }
        emit!(
            lines,
            "ld.global.u32 %a0, [%record+{}];",
            record::BRANCH_STRIDE
        );
        emit!(lines, "mad.lo.u32 %a0, %a0, %thread, %read;");
        emit!(lines, "rem.u32 %a0, %a0, {};", group.len());
        for site in group.clone().skip(1) {
            emit!(lines, "setp.eq.u32 %p, %a0, {site};");
            emit!(lines, "@%p bra TAP{tap}_FETCH{site};");
        }
        for site in group {
            lines.0 += &format!("TAP{tap}_FETCH{site}:\n");
            self.print_fetch(lines, site);
            emit!(lines, "bra TAP{tap}_END;");
        }
        lines.0 += &format!("TAP{tap}_END:\n");
    }

    fn print_call(&self, lines: &mut Lines, helper: usize) {
        emit!(lines, "{{");
        emit!(lines, ".param .align 4 .b8 returned[16];");
        emit!(
            lines,
            ".param .u64 pass_record;  st.param.u64 [pass_record], %record;"
        );
        emit!(
            lines,
            ".param .u32 pass_thread;  st.param.u32 [pass_thread], %thread;"
        );
        emit!(
            lines,
            ".param .u32 pass_read;  st.param.u32 [pass_read], %read;"
        );
        for handle in 0..self.handle_parameters() {
            emit!(
                lines,
                ".param .u64 pass{handle};  st.param.u64 [pass{handle}], %given{handle};"
            );
        }
        let handles = self.handle_list("pass");
        emit!(
            lines,
            "call (returned), helper{helper}, (pass_record, pass_thread, pass_read{handles});"
        );
        (0..self.width)
            .for_each(|word| emit!(lines, "ld.param.b32 %w{word}, [returned+{}];", 4 * word));
        emit!(lines, "}}");
    }

    fn print_store(&self, lines: &mut Lines) {
        match self.width {
            4 => emit!(lines, "st.global.v4.b32 [%out], {{%w0, %w1, %w2, %w3}};"),
            width => (0..width)
                .for_each(|word| emit!(lines, "st.global.b32 [%out+{}], %w{word};", 4 * word)),
        }
    }
}

/// Every operation names its rounding, which also forbids the compiler to fuse them.
fn print_arithmetic(
    lines: &mut Lines,
    Arithmetic {
        precision,
        factor,
        accumulate,
    }: Arithmetic,
) {
    let bytes = match precision {
        Precision::Single => {
            emit!(lines, "mov.b32 %value, %w0;");
            4
        }
        Precision::Double => {
            emit!(lines, "mov.b64 %value, {{%w0, %w1}};");
            8
        }
    };
    if factor != Factor::None {
        emit!(lines, "mov.u64 %address, factors;");
        if factor == Factor::Counter {
            emit!(lines, "and.b32 %a0, %trip, {};", FACTORS.len() - 1);
            emit!(lines, "mad.wide.u32 %address, %a0, {bytes}, %address;");
        }
        emit!(lines, "ld.const.{precision} %other, [%address];");
        emit!(lines, "mul.rn.{precision} %value, %value, %other;");
    }
    if accumulate {
        emit!(lines, "ld.global.{precision} %other, [%out];");
        emit!(lines, "add.rn.{precision} %value, %other, %value;");
    }
    emit!(lines, "st.global.{precision} [%out], %value;");
}
