fn main() -> std::process::ExitCode {
    ducklife::cli::main()
}
