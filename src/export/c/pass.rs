//! One C function that runs a case through one binding, call for call as `run::steps` does.

use super::{
    Globals, data, descriptors,
    text::{Code, list, put},
};
use crate::{
    case::{Binding, Bound, Case, Format, Handles, Layout, Resource, Setting, Shape, Step},
    diagnose::spell,
    driver::encode,
    export::demand::Demand,
    kernel::{self, Program},
};

pub struct Pass<'a> {
    pub(super) code: Code,
    pub(super) globals: &'a mut Globals,
    pub(super) case: &'a Case,
    /// Absent for an earlier case, which is not judged.
    pub(super) demand: Option<Demand<'a>>,
    pub(super) binding: Binding,
    pub(super) program: Program,
    pub(super) bounds: Vec<Bound>,
    /// The statements that release what was made, in the order of its making.
    pub(super) cleanup: Vec<String>,
    in_second_stream: bool,
}

impl<'a> Pass<'a> {
    pub fn new(
        globals: &'a mut Globals,
        case: &'a Case,
        binding: Binding,
        demand: Option<Demand<'a>>,
    ) -> Self {
        Self {
            code: Code::default(),
            program: globals.program(case, binding),
            globals,
            case,
            demand,
            binding,
            bounds: case.initial_bounds(),
            cleanup: Vec::new(),
            in_second_stream: false,
        }
    }

    /// With `waits` false, the function returns with its work unfinished and its handles alive.
    pub fn write(mut self, name: &str, waits: bool) -> String {
        put!(self.code, "static void {name}(void) {{");
        let launches = self
            .case
            .misuse(&self.globals.limits)
            .is_none_or(|misuse| misuse.harmless);
        if !launches {
            self.program = Program::bare_reference();
        }
        (0..self.case.textures.len()).for_each(|texture| self.create_memory(texture, launches));
        self.code.line("");
        if launches || !self.uses_objects() {
            self.load_kernel(launches);
        }
        (0..self.case.textures.len()).for_each(|texture| self.declare_handle(texture));
        if launches {
            (0..self.case.fetches.len())
                .for_each(|index| data::points(&mut self.code, self.case, index));
            self.run_steps();
        }
        if waits {
            self.finish();
        }
        self.code.line("}");
        self.code.text
    }

    pub(super) fn call(&mut self, call: impl AsRef<str>) {
        let line = self.checked(call.as_ref());
        self.code.line(&line);
    }

    pub(super) fn checked(&self, call: &str) -> String {
        format!(
            "{}({call});",
            if self.demand.is_some() {
                "CHECK"
            } else {
                "TRY"
            }
        )
    }

    pub(super) fn uses_objects(&self) -> bool {
        self.binding == Binding::Object
    }

    /// Whether a texture has an object or a reference. One that no fetch names has no reference.
    pub(super) fn has_handle(&self, texture: usize) -> bool {
        self.uses_objects() || self.program.references().contains(&texture)
    }

    /// Returns the name of the module, which cases with one kernel share.
    pub(super) fn load_module(&mut self, ptx: String, options: Vec<(u32, usize)>) -> String {
        let arguments = match options.len() {
            0 => "0, NULL, NULL".into(),
            count => format!(
                "{count}, (CUjit_option[]){{{}}}, (void *[]){{{}}}",
                list(
                    options
                        .iter()
                        .map(|option| descriptors::jit_option(option.0))
                ),
                list(options.iter().map(|option| format!("(void *){}", option.1)))
            ),
        };
        let number = self.globals.module(ptx, options);
        let load = self.checked(&format!(
            "cuModuleLoadDataEx(&module{number}, ptx{number}, {arguments})"
        ));
        put!(self.code, "if (!module{number}) {load}");
        format!("module{number}")
    }

    fn load_kernel(&mut self, launches: bool) {
        let module = self.load_module(
            self.program.ptx(),
            encode::jit_options(&self.program.kernel.compile),
        );
        self.code.line("CUfunction kernel;");
        self.call(format!(
            "cuModuleGetFunction(&kernel, {module}, \"{}\")",
            kernel::ENTRY
        ));
        if launches && self.program.kernel.handles == Handles::Constant {
            self.code.line("CUdeviceptr constants;");
            self.call(format!(
                "cuModuleGetGlobal(&constants, NULL, {module}, \"{}\")",
                kernel::CONSTANT_HANDLES
            ));
        }
        for texture in self.program.references() {
            put!(self.code, "CUtexref reference{texture};");
            self.call(format!(
                "cuModuleGetTexRef(&reference{texture}, {module}, \"{}\")",
                kernel::reference_name(texture)
            ));
        }
    }

    fn declare_handle(&mut self, texture: usize) {
        if self.uses_objects() {
            put!(
                self.code,
                "CUDA_TEXTURE_DESC sampler{texture} = {};",
                descriptors::sampler(&self.bounds[texture].sampler)
            );
            put!(self.code, "CUtexObject object{texture};");
            self.cleanup
                .push(self.checked(&format!("cuTexObjectDestroy(object{texture})")));
        } else if self.has_handle(texture) && self.may_have_bind_offset(texture) {
            put!(self.code, "size_t bind_offset{texture} = 0;");
        }
        self.forget_earlier_mipmaps(texture);
        self.attach(texture);
    }

    fn forget_earlier_mipmaps(&mut self, texture: usize) {
        let is_pitched = self.bounds[texture].layout.resource == Resource::Pitch2d;
        if is_pitched
            && self.globals.reuses_mipmapped_references
            && self.program.references().contains(&texture)
        {
            let shape = descriptors::array(&Layout::array(Shape::D2, Format::F32, 1, [1; 3]));
            put!(
                self.code,
                "CUarray plain{texture}; /* clears what an earlier mipmapped bind left in the reference */"
            );
            self.call(format!(
                "cuArray3DCreate(&plain{texture}, &(CUDA_ARRAY3D_DESCRIPTOR){shape})"
            ));
            self.call(format!(
                "cuTexRefSetArray(reference{texture}, plain{texture}, CU_TRSA_OVERRIDE_FORMAT)"
            ));
            self.cleanup
                .push(self.checked(&format!("cuArrayDestroy(plain{texture})")));
        }
    }

    /// Whether the texture's reference is ever bound to linear memory.
    fn may_have_bind_offset(&self, texture: usize) -> bool {
        let targets = self.case.steps.iter().filter_map(|step| match *step {
            Step::Rebind {
                texture: rebound,
                to,
            } if rebound == texture => Some(to),
            _ => None,
        });
        let is_linear =
            |memory: usize| self.case.textures[memory].layout.resource == Resource::Linear;
        targets.chain([texture]).any(is_linear)
    }

    /// Creates an object for a texture, or binds its reference.
    fn attach(&mut self, texture: usize) {
        let Bound {
            memory,
            layout,
            view,
            sampler,
        } = self.bounds[texture];
        if self.uses_objects() {
            let view = view.map_or("NULL".into(), |_| format!("&view{memory}"));
            self.call(format!(
                "cuTexObjectCreate(&object{texture}, &resource{memory}, &sampler{texture}, {view})"
            ));
        } else if self.has_handle(texture) {
            let reference = format!("reference{texture}");
            let binds = descriptors::bind_calls(
                &reference,
                &layout,
                &format!("memory{memory}"),
                &format!("bind_offset{texture}"),
            );
            let settings = encode::reference_calls(&sampler)
                .map(|call| descriptors::reference_call(&reference, call));
            binds
                .into_iter()
                .chain(settings)
                .for_each(|call| self.call(call));
        }
    }

    fn run_steps(&mut self) {
        if self.case.steps.contains(&Step::SwitchStream) {
            self.code.line("CUstream second;");
            self.code.line("CUevent event;");
            self.call("cuStreamCreate(&second, CU_STREAM_NON_BLOCKING)");
            self.call("cuEventCreate(&event, CU_EVENT_DISABLE_TIMING)");
            self.cleanup.extend(
                ["cuStreamDestroy(second)", "cuEventDestroy(event)"].map(|call| self.checked(call)),
            );
        }
        for (index, step) in self.case.steps.iter().enumerate() {
            self.code.line("");
            if self.case.steps.len() > 1 {
                put!(self.code, "/* Step {index}: {}. */", spell::step(step));
            }
            self.step(index, step);
        }
        if self.in_second_stream {
            self.switch_stream();
        }
    }

    fn step(&mut self, index: usize, step: &Step) {
        if let Step::Set { texture, setting } = *step {
            self.change(texture, setting);
        }
        self.case.advance(&mut self.bounds, step);
        match *step {
            Step::Fetch => self.fetch(index),
            Step::Write {
                texture,
                via,
                region,
                ref texels,
            } => self.write_texels(&format!("new{index}"), texture, via, region, texels),
            Step::SwitchStream => self.switch_stream(),
            _ if step
                .texture()
                .is_some_and(|texture| !self.has_handle(texture)) => {}
            Step::Set { .. } | Step::Hold { .. } if !self.uses_objects() => {}
            Step::Set { texture, .. } | Step::Rebind { texture, .. } => self.reattach(texture, 1),
            Step::Recreate { texture, times } => self.recreate(index, texture, times),
            Step::Hold { texture, count } => self.hold(index, texture, count),
            Step::Describe { texture } => self.describe(index, texture),
        }
    }

    fn change(&mut self, texture: usize, setting: Setting) {
        let before = self.bounds[texture].sampler;
        if self.uses_objects() {
            put!(
                self.code,
                "sampler{texture} = (CUDA_TEXTURE_DESC){};",
                descriptors::sampler(&before.with(setting))
            );
        } else if self.has_handle(texture) {
            for call in encode::reference_change(&before, setting) {
                self.call(descriptors::reference_call(
                    &format!("reference{texture}"),
                    call,
                ));
            }
        }
    }

    fn reattach(&mut self, texture: usize, times: u32) {
        if self.uses_objects() {
            self.call("cuCtxSynchronize()");
        }
        self.code.repeat(times);
        if self.uses_objects() {
            self.call(format!("cuTexObjectDestroy(object{texture})"));
        }
        self.attach(texture);
        self.code.end_repeat(times);
    }

    fn recreate(&mut self, step: usize, texture: usize, times: u32) {
        if times < Step::LEAK_CHECK_TIMES || !self.demand.is_some_and(Demand::checks_leaks) {
            return self.reattach(texture, times);
        }
        let rounds = Step::leak_rounds(times);
        self.reattach(texture, times - rounds.iter().sum::<u32>());
        put!(self.code, "long long lost{step}[3];");
        for (index, round) in rounds.into_iter().enumerate() {
            put!(self.code, "lost{step}[{index}] = free_bytes();");
            self.reattach(texture, round);
            put!(self.code, "lost{step}[{index}] -= free_bytes();");
        }
        put!(self.code, "expect_no_leak(lost{step});");
    }

    fn hold(&mut self, step: usize, texture: usize, count: u32) {
        put!(
            self.code,
            "CUtexObject *held{step} = allocate({count} * sizeof(CUtexObject));"
        );
        put!(self.code, "for (size_t i = 0; i < {count}; i++) {{");
        put!(self.code, "held{step}[i] = object{texture};");
        self.attach(texture);
        self.code.line("}");
        let destroy = self.checked(&format!("cuTexObjectDestroy(held{step}[i])"));
        self.cleanup.push(format!("free(held{step});"));
        self.cleanup
            .push(format!("for (size_t i = 0; i < {count}; i++) {destroy}"));
    }

    fn switch_stream(&mut self) {
        self.in_second_stream ^= true;
        self.call("cuEventRecord(event, stream)");
        put!(
            self.code,
            "stream = {};",
            if self.in_second_stream {
                "second"
            } else {
                "NULL"
            }
        );
        self.call("cuStreamWaitEvent(stream, event, 0)");
    }
}
