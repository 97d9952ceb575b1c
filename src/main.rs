fn main() -> std::process::ExitCode {
    texfuzz::main()
}
