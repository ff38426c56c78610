pub fn responsiveness(_: &crate::measure::Bench) -> anyhow::Result<()> {
    Ok(())
}
