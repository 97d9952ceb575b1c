/// A campaign's threads hand buffers to one another, on which the system's allocator spends more
/// time in page faults than the driver spends on a case.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    texfuzz::main()
}
