//! The launches of a pass, and the checks of their results.

use super::{
    pass::Pass,
    text::{list, put},
};
use crate::{
    case::{Handles, Op, Resource, UNWRITTEN},
    export::demand::Demand,
};

/// Larger outputs go on the heap.
const STATIC_WORDS: usize = 4096;

impl Pass<'_> {
    fn handles(&self) -> Vec<String> {
        let fetches = self.case.fetches.iter();
        let lanes = fetches.flat_map(|fetch| {
            fetch
                .textures
                .iter()
                .map(|&texture| (fetch.instruction.op, texture))
        });
        let handle = |(op, texture)| match op {
            Op::Load => format!("memory{texture}"),
            _ if self.uses_objects() => format!("object{texture}"),
            _ => "0ull".into(),
        };
        lanes.map(handle).collect()
    }

    /// The words of the kernel's record, with expressions for those known only at run time.
    fn record(&self, output: &str, handles: &[String]) -> String {
        let program = &self.program;
        let mut words: Vec<_> = program
            .record(self.case)
            .into_iter()
            .map(|word| word.cast_signed().to_string())
            .collect();
        let points =
            (0..program.sites.len()).map(|site| (program.points_at(site), format!("points{site}")));
        let handles = handles
            .iter()
            .enumerate()
            .map(|(number, handle)| (program.handle_at(number), handle.clone()));
        for (at, value) in points.chain(handles).chain([(0, output.into())]) {
            (words[at / 4], words[at / 4 + 1]) = (format!("HALVES({value})"), String::new());
        }
        for (index, site) in program.sites.iter().enumerate() {
            let linear =
                |&texture: &usize| self.bounds[texture].layout.resource == Resource::Linear;
            if let Some(texture) = site.reference.filter(linear) {
                let bytes = self.bounds[texture].layout.element_bytes();
                words[program.bind_offset_at(index) / 4] =
                    format!("bind_offset{texture} / {bytes}");
            }
        }
        list(words.iter().filter(|word| !word.is_empty()))
    }

    /// The address of one launch's output, inside a loop over the repeats.
    fn output(&self, step: usize) -> String {
        match self.case.launch.repeats {
            1 => format!("output{step}"),
            _ => format!("output{step} + i * {}", 4 * self.output_words()),
        }
    }

    fn output_words(&self) -> usize {
        let schedule = self.case.schedule();
        schedule.slots() * schedule.width()
    }

    pub(super) fn fetch(&mut self, step: usize) {
        let (launch, handles) = (self.case.launch, self.handles());
        let words = self.output_words() * launch.repeats as usize;
        if words <= STATIC_WORDS {
            put!(self.code, "static uint32_t results{step}[{words}];");
        } else {
            put!(
                self.code,
                "uint32_t *results{step} = allocate({});",
                4 * words
            );
            self.cleanup.push(format!("free(results{step});"));
        }
        put!(
            self.code,
            "for (size_t i = 0; i < {words}; i++) results{step}[i] = {UNWRITTEN:#x}; /* means never written */"
        );
        put!(
            self.code,
            "CUdeviceptr output{step} = upload(results{step}, {});",
            4 * words
        );
        if self.program.kernel.handles == Handles::Constant {
            put!(
                self.code,
                "uint64_t handles{step}[] = {{{}}};",
                list(&handles)
            );
            self.call(self.globals.copy_to_device(
                "constants",
                &format!("handles{step}"),
                &format!("sizeof handles{step}"),
            ));
        }
        self.code.repeat(launch.repeats);
        self.code.line("/* Output, threads, 3 strides; each fetch's points, count, bind and texel offsets; handles. */");
        put!(
            self.code,
            "uint32_t record{step}[] = {{{}}};",
            self.record(&self.output(step), &handles)
        );
        put!(
            self.code,
            "CUdeviceptr records{step} = upload(record{step}, sizeof record{step});"
        );
        let given = handles[..self.program.handle_parameters()]
            .iter()
            .map(|handle| format!(", &{handle}"));
        let parameters = format!("&records{step}{}", given.collect::<String>());
        self.launch(
            "kernel",
            self.case.schedule().grid(),
            launch.block,
            &parameters,
        );
        self.code.end_repeat(launch.repeats);
    }

    pub(super) fn launch(
        &mut self,
        function: &str,
        grid: [u32; 2],
        block: [u32; 2],
        parameters: &str,
    ) {
        let (grid, block, stream) = (
            list(grid),
            list(block),
            if self.globals.has_streams {
                "stream"
            } else {
                "NULL"
            },
        );
        self.call(format!("cuLaunchKernel({function}, {grid}, 1, {block}, 1, 0, {stream}, (void *[]){{{parameters}}}, NULL)"));
    }

    pub(super) fn finish(&mut self) {
        self.code.line("CHECK(cuCtxSynchronize());");
        if let Some(demand) = self.demand.filter(|demand| demand.checks_values()) {
            self.case
                .fetch_steps()
                .for_each(|step| self.review(step, demand));
        }
        if self.globals.cleans_up {
            self.code.line("");
            self.cleanup
                .iter()
                .rev()
                .for_each(|line| self.code.line(line));
            self.code
                .line("while (upload_count) CHECK(cuMemFree(uploads[--upload_count]));");
        }
    }

    fn review(&mut self, step: usize, demand: Demand) {
        let (repeats, count) = (self.case.launch.repeats, self.output_words());
        let label = match self.case.steps.len() {
            1 => format!("\"{}\"", self.binding),
            _ => format!("\"{}, step {step}\"", self.binding),
        };
        self.call(format!(
            "cuMemcpyDtoH(results{step}, output{step}, {})",
            4 * count * repeats as usize
        ));
        self.code.repeat(repeats);
        let results = if repeats > 1 {
            format!("results{step} + i * {count}")
        } else {
            format!("results{step}")
        };
        if let Some(rows) = self.globals.table_rows.get(&step) {
            put!(
                self.code,
                "expect({label}, {results}, expected{step}, {rows});"
            );
        }
        if demand.compares_runs() {
            put!(
                self.code,
                "compare({label}, {results}, &first_results{step}, {count});"
            );
        }
        self.code.end_repeat(repeats);
    }
}
