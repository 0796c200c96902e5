//! The `tailcap` program.

fn main() -> std::process::ExitCode {
    tailcap::main()
}
