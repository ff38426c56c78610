#[derive(clap::Args)]
pub struct Args {}
pub fn main(_: Args) -> anyhow::Result<()> {
    super::usage("give a command; `ducklife --help` lists them")
}
