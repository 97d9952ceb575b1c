//! The whole program: its kernel, its steps and its checks.

use super::{
    fetch,
    texture::{Body, put},
};
use crate::{
    case::{
        Binding, Bound, Case, Failure, Form, Kernel, Readback, ResultType, Sampler, State, Step,
        Via, printable,
    },
    explain::{
        diagnose::{
            Subject,
            spell::{self, Number},
        },
        export::checks::{Checks, Expectation},
    },
    model::LaunchModel,
    text::only_if,
};

/// More results than this would bury the point.
const MOST_RESULTS: usize = 4;

const CHECK: &str = r#"#define CHECK(call) \
    if (cudaError_t code = (call)) return printf("FAIL: %s returned %d (%s)\n", #call, code, cudaGetErrorName(code)),"#;

const COMPARE: &str = r#"// `right` holds the first and last bit pattern of each range that is allowed.
template <class T> bool is_wrong(const char *what, T value, std::initializer_list<unsigned> right) {
    unsigned bits = 0, is_right = 0;
    memcpy(&bits, &value, sizeof value);
    for (auto range = right.begin(); range < right.end(); range += 2) is_right |= range[0] <= bits && bits <= range[1];
    printf("%s %s, observed %08x (%.9g)\n", is_right ? "right" : "WRONG", what, bits, (double)value);
    return !is_right;
}
"#;

/// Why the runtime API, with a kernel that a person would write, cannot show the failure.
fn obstacle(subject: &Subject) -> Option<&'static str> {
    let (checks, case) = (Checks::new(subject), &subject.case);
    let is_refusal = |failure: &Failure| matches!(failure, Failure::Error { call, .. } if call == "cuTexObjectCreate");
    let through_objects = match subject.finding() {
        Some(_) => checks.bindings() == [Binding::Object],
        None => checks.bindings().contains(&Binding::Object),
    };
    [
        (
            !through_objects,
            "the runtime API has no texture references",
        ),
        (
            case.kernel != Kernel::default()
                || case.fetches.iter().any(|it| it.form != Form::default())
                || checks.warning().is_some(),
            "it needs the very PTX of repro.c",
        ),
        (
            !case.earlier.is_empty() || subject.is_intermittent(),
            "it needs many runs, or earlier cases",
        ),
        (
            case.launch.graph
                || case
                    .textures
                    .iter()
                    .any(|it| it.layout.allocator != Default::default()),
            "it needs a graph or another allocator",
        ),
        (
            case.textures.iter().any(|it| it.must_stay_sparse()),
            "its texture is too large to fill from the host",
        ),
        (
            checks.failure().is_some_and(|it| !is_refusal(it)),
            "the failure is one of a driver call that the runtime hides",
        ),
    ]
    .into_iter()
    .find_map(|(holds, reason)| holds.then_some(reason))
}

struct Writer<'a> {
    subject: &'a Subject,
    case: &'a Case,
    body: Body,
    /// The result slots that the kernel fetches.
    slots: Vec<usize>,
    checks: usize,
}

/// Fails with the reason why there is none. `heading` holds the lines of its opening comment.
pub fn source(subject: &Subject, heading: &[String]) -> Result<String, &'static str> {
    obstacle(subject).map_or(Ok(()), Err)?;
    let case = &subject.case;
    let mut slots: Vec<_> = subject.mismatches().iter().map(|it| it.slot).collect();
    if slots.is_empty() {
        slots.extend((0..case.schedule().slots()).take(MOST_RESULTS));
    }
    slots.sort_unstable();
    slots.dedup();
    slots.truncate(MOST_RESULTS);
    let mut writer = Writer {
        subject,
        case,
        body: Body::default(),
        slots,
        checks: 0,
    };
    let kernel = writer.kernel()?;
    writer.steps()?;
    let is_refused = Checks::new(subject).failure().is_some();
    if writer.checks == 0 && !is_refused {
        return Err("the runtime API does not return what is to be checked");
    }
    // A backslash at the end of a line would continue the comment.
    let comment = heading
        .iter()
        .flat_map(|text| spell::wrap(&printable(text).replace('\\', "/"), 108));
    let comment: String = comment.map(|line| format!("// {line}\n")).collect();
    let indented = writer
        .body
        .lines
        .iter()
        .map(|line| only_if(!line.is_empty(), "    ") + line + "\n");
    Ok(format!(
        "{comment}// It exits 1 if it finds the fault, 0 if not, and 2 if it cannot set up:\n\
         //   nvcc -arch=native repro.cu -o repro && ./repro\n\
         #include <cstdint>\n#include <cstdio>\n#include <cstring>\n#include <initializer_list>\n\n\
         {CHECK} {}\n\n{kernel}\n{}int main(int count, char **arguments) {{\n    \
         CHECK(cudaSetDevice(count > 1 ? atoi(arguments[1]) : 0));\n{}    return wrong;\n}}\n",
        if is_refused { 1 } else { 2 },
        only_if(writer.checks > 0, format!("{COMPARE}\n")),
        indented.collect::<String>(),
    ))
}

impl Writer<'_> {
    fn suffix(&self, texture: usize) -> String {
        only_if(self.case.textures.len() > 1, texture.to_string())
    }

    fn objects(&self, c_type: &str) -> String {
        let names = (0..self.case.textures.len())
            .map(|index| format!("{c_type}texture{}", self.suffix(index)));
        names.collect::<Vec<_>>().join(", ")
    }

    /// One thread makes each fetch in turn.
    fn kernel(&self) -> Result<String, &'static str> {
        let (mut members, mut statements) = (String::new(), String::new());
        for &slot in &self.slots {
            let read = self
                .case
                .schedule()
                .slot_reads(slot)
                .next()
                .ok_or("it fetches nothing")?;
            let it = &self.case.fetches[read.fetch];
            let texture = format!("texture{}", self.suffix(it.textures[read.lane]));
            let (shape, point) = (self.case.shape_of(it), it.point(read.point));
            let statement = fetch::statement(
                &format!("out->r{slot}"),
                &texture,
                it.instruction,
                shape,
                &point,
            );
            statements += &format!(
                "    {}\n",
                statement.ok_or("CUDA C++ has no function for its instruction")?
            );
            members += &format!(" {} r{slot};", fetch::result_type(it.instruction.result).0);
        }
        let objects = self.objects("cudaTextureObject_t ");
        Ok(format!(
            "struct Results {{{members} }};\n\n__global__ void fetch({objects}, Results *out) {{\n{statements}}}\n"
        ))
    }

    fn create(&mut self, texture: usize, bound: &Bound) {
        let (own, memory) = (self.suffix(texture), self.suffix(bound.memory));
        let view = bound
            .view
            .map_or("nullptr".into(), |_| format!("&view{memory}"));
        put!(
            self.body,
            "CHECK(cudaCreateTextureObject(&texture{own}, &resource{memory}, &settings{own}, {view}));"
        );
    }

    fn steps(&mut self) -> Result<(), &'static str> {
        let (case, mut state) = (self.case, State::new(self.case));
        for (index, texture) in case.textures.iter().enumerate() {
            let suffix = self.suffix(index);
            self.body.allocate(&suffix, &texture.layout);
            self.body
                .upload(&suffix, &texture.layout, None, &texture.texels)?;
            put!(self.body, "");
            texture
                .view
                .inspect(|&view| self.body.view(&suffix, &texture.layout, view));
            self.body.settings(&suffix, &state.bounds[index], None)?;
            put!(self.body, "cudaTextureObject_t texture{suffix};");
            self.create(index, &state.bounds[index]);
            put!(self.body, "");
        }
        put!(self.body, "int wrong = 0;");
        put!(self.body, "Results *results;");
        put!(
            self.body,
            "CHECK(cudaMallocHost(&results, sizeof *results));"
        );
        for (index, step) in case.steps.iter().enumerate() {
            let texture = step.texture().unwrap_or(0);
            let (before, suffix) = (state.bounds[texture], self.suffix(texture));
            state.apply(step);
            match step {
                Step::Fetch => self.launch(index, &LaunchModel::new(&state)),
                Step::Write {
                    via: Via::Host,
                    region,
                    texels,
                    ..
                } => {
                    self.body
                        .upload(&suffix, &case.textures[texture].layout, *region, texels)?;
                }
                Step::Set { .. } | Step::Rebind { .. } | Step::Recreate { times: 1, .. } => {
                    put!(
                        self.body,
                        "CHECK(cudaDestroyTextureObject(texture{suffix}));"
                    );
                    self.body
                        .settings(&suffix, &state.bounds[texture], Some(&before))?;
                    self.create(texture, &state.bounds[texture]);
                }
                Step::Describe { .. } => {
                    let wrong = self.subject.finding().and_then(|it| it.readback.as_ref());
                    wrong
                        .filter(|it| it.step == index)
                        .inspect(|it| self.getter(&suffix, it));
                }
                _ => return Err("one of its steps has no short form in the runtime API"),
            }
        }
        Ok(())
    }

    fn launch(&mut self, step: usize, model: &LaunchModel) {
        put!(self.body, "fetch<<<1, 1>>>({}, results);", self.objects(""));
        put!(self.body, "CHECK(cudaGetLastError());");
        put!(self.body, "CHECK(cudaDeviceSynchronize());");
        let (checks, mismatches) = (Checks::new(self.subject), self.subject.mismatches());
        for Expectation { slot, word, ranges } in checks.expectations(step, model) {
            let fetch = &self.case.fetches[model.first_read(slot).fetch];
            let seen = mismatches
                .iter()
                .find(|it| (it.step, it.slot) == (step, slot));
            let matters = seen.is_some() || self.subject.finding().is_none();
            if !matters || !self.slots.contains(&slot) || word >= fetch.used as usize {
                continue;
            }
            let number = Number::of(self.case, fetch);
            let (member, expected) = (["x", "y", "z", "w"][word], number.ranges(&ranges));
            let half = only_if(
                fetch.instruction.result == ResultType::F16,
                "the bits of a half, ",
            );
            if let Some(seen) = seen {
                put!(
                    self.body,
                    "// Expected: {expected}. Actual: {}.",
                    number.word(seen.got[word])
                );
            }
            let what =
                format!("{half}step {step}, result {slot}, word {word}: expected {expected}");
            self.check(
                &what,
                &format!("results->r{slot}.{member}"),
                ranges.as_flattened(),
            );
        }
    }

    /// Only for the fields that the runtime's descriptors share with the driver's.
    fn getter(
        &mut self,
        suffix: &str,
        Readback {
            field, set, got, ..
        }: &Readback,
    ) {
        let in_sampler = Sampler::default()
            .runtime_fields()
            .iter()
            .any(|it| it.0 == *field);
        let (descriptor, member) = match field.as_str() {
            _ if in_sampler => ("Texture", field.clone()),
            "pitchInBytes" => ("Resource", format!("res.pitch2D.{field}")),
            _ => return,
        };
        put!(self.body, "cuda{descriptor}Desc back;");
        put!(
            self.body,
            "CHECK(cudaGetTextureObject{descriptor}Desc(&back, texture{suffix}));"
        );
        put!(self.body, "// Expected: {set:#x}. Actual: {got:#x}.");
        let value = format!("{}back.{member}", only_if(!in_sampler, "(unsigned)"));
        self.check(
            &format!("{field}: expected {set:#x}"),
            &value,
            &[*set as u32; 2],
        );
    }

    fn check(&mut self, what: &str, value: &str, ranges: &[u32]) {
        let ranges: Vec<_> = ranges.iter().map(|bits| format!("{bits:#010x}")).collect();
        put!(
            self.body,
            "wrong |= is_wrong(\"{what}\", {value}, {{{}}});",
            ranges.join(", ")
        );
        self.checks += 1;
    }
}
